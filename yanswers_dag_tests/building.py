"""Builds assets as their steps would, without the cost of a Dagster run."""

from yanswers_dag.defs.assembly import STAGES
from yanswers_dag.defs.assets.tables import tables
from yanswers_dag.defs.stage import usable_build
from yanswers_dag.settings import load_settings
from yanswers_dag.store.builds import commit
from yanswers_dag.store.raw import RawCrawl

BY_NAME = {stage.name: stage for stage in (tables, *STAGES)}


def build(home, name, *, refit=True):
    """The asset, after its inputs. With `refit=False`, only missing inputs are built."""
    stage, raw = BY_NAME[name], RawCrawl(home)

    def load(input):
        if input == "raw_crawl":
            return raw
        return (not refit and usable_build(home, raw, input)) or build(home, input)

    inputs = {input: load(input) for input in stage.inputs}
    with stage.drafting(home, load_settings(home), inputs) as built:
        commit(built)
        stage.publish(home, built)
    return built


def build_tables(home):
    return build(home, "tables")


def update_router(home):
    """As the invite job does, with the models that the home has."""
    return build(home, "router", refit=False)
