"""What can be done only once a home has posts starts here."""

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.store.raw import RawCrawl


def crawled(home: Home) -> RawCrawl:
    raw = RawCrawl(home)
    if not raw.categories:
        raise YanswersError(
            f"{home.path} holds no community yet. Start with: {home.command('run SOURCE')}"
        )
    return raw
