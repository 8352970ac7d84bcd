"""The home as a resource, and the IO manager that keeps the assets in it."""

import dagster as dg

from yanswers_dag.defs.stage import TABLES_BUILD, usable_build
from yanswers_dag.home import Home
from yanswers_dag.settings import Settings, load_settings
from yanswers_dag.store import builds
from yanswers_dag.store.builds import Build
from yanswers_dag.store.raw import RawCrawl


class HomeResource(dg.ConfigurableResource):
    """The folder that holds one community, with its settings."""

    path: str

    @property
    def home(self) -> Home:
        return Home.find(self.path)

    @property
    def settings(self) -> Settings:
        return load_settings(self.home)


class BuildsIOManager(dg.IOManager):
    """Stores an asset as a fingerprinted folder under `builds/`, and loads the latest.

    The raw crawl stores itself, one commit at a time, and is loaded as a snapshot.
    """

    def __init__(self, home: Home) -> None:
        self._home = home

    def handle_output(self, context: dg.OutputContext, obj: Build | None) -> None:
        if obj:
            builds.commit(obj)

    def load_input(self, context: dg.InputContext) -> Build | RawCrawl:
        home, asset = self._home, context.asset_key.path[-1]
        raw = RawCrawl(home)
        if not raw.categories:
            raise dg.Failure(f"raw_crawl is empty. Add some posts: {home.command('run SOURCE')}")
        if asset == "raw_crawl":
            return raw
        name = TABLES_BUILD if context.name == TABLES_BUILD else asset
        if build := usable_build(home, raw, name):
            return build
        raise dg.Failure(
            f"The input {asset} has not been built for this community by this version. "
            f"Materialize it first, or build everything: {home.command('run')}"
        )
