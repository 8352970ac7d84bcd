"""The two jobs. Launched with no partition, each covers every category in one run."""

import dagster as dg

from yanswers_dag.defs.runs import home_tag
from yanswers_dag.home import Home


def build_jobs(home: Home) -> list:
    return [
        dg.define_asset_job(
            "refresh",
            dg.AssetSelection.all() - dg.AssetSelection.assets("invitations"),
            description="Takes in what is new, then rebuilds the tables, models and report that "
            "it changes. Sends nothing. With no partition, one run covers every category.",
            run_tags=home_tag(home),
        ),
        dg.define_asset_job(
            "invite",
            dg.AssetSelection.assets("raw_crawl", "router", "invitations"),
            description="Takes in what is new, brings the router up to date without a refit, and "
            "plans invitations. Sends them only if the settings say so.",
            run_tags=home_tag(home),
        ),
    ]
