"""Puts together the definitions of one community."""

import os
import re

import dagster as dg

from yanswers_dag.defs import schedules, sensors
from yanswers_dag.defs.assets import crawl, models, results, topics
from yanswers_dag.defs.assets.fan_out import fanned_out_raw_crawl
from yanswers_dag.defs.assets.invitations import invitations_asset
from yanswers_dag.defs.assets.tables import tables_asset
from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.defs.executor import build_executor
from yanswers_dag.defs.resources import BuildsIOManager, HomeResource
from yanswers_dag.defs.runs import home_tag
from yanswers_dag.defs.stage import Stage
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.settings import load_settings

STAGES = [
    value
    for module in (models, topics, results)
    for value in vars(module).values()
    if isinstance(value, Stage)
]


def build_definitions(
    path: str | os.PathLike[str] | Home | None = None, prefix: str | None = None
) -> dg.Definitions:
    """The assets, jobs, sensors and schedules of the home at `path`.

    With a prefix, no name is shared with another community's, or with a host's own definitions.
    """
    if prefix and not re.fullmatch(r"\w+", prefix, re.ASCII):
        raise YanswersError(f"A prefix takes only letters, digits and _, which {prefix!r} is not.")
    home = Home.find(path)
    deployment = Deployment(home, load_settings(home), prefix)
    on_workers = deployment.settings.pipeline.celery_broker
    assets = [
        crawl.categories_asset(deployment),
        (fanned_out_raw_crawl if on_workers else crawl.raw_crawl_asset)(deployment),
        tables_asset(deployment),
        *(stage.asset(deployment) for stage in STAGES),
    ]
    invitations = invitations_asset(deployment)
    executor = build_executor(deployment)
    jobs = [
        dg.define_asset_job(
            deployment.name(name),
            selection,
            description=description,
            executor_def=executor,
            run_tags=home_tag(home),
        )
        for name, selection, description in [
            (
                "refresh",
                dg.AssetSelection.assets(*assets),
                "Takes in what is new, then rebuilds the tables, models and report that it "
                "changes. Sends nothing. With no partition, one run covers every category.",
            ),
            (
                "invite",
                dg.AssetSelection.assets(
                    *map(deployment.key, ["raw_crawl", "router", "invitations"])
                ),
                "Takes in what is new, brings the router up to date without a refit, and plans "
                "invitations. Sends them only if the settings say so.",
            ),
        ]
    ]
    return dg.Definitions(
        assets=[crawl.sources_asset(deployment), *assets, invitations],
        jobs=jobs,
        sensors=sensors.build_sensors(deployment),
        schedules=schedules.build_schedules(deployment),
        resources={
            deployment.resource("home"): HomeResource(path=str(home.path)),
            deployment.resource("builds"): dg.IOManagerDefinition(
                lambda context: BuildsIOManager(deployment.home_of(context)),
                required_resource_keys=deployment.needs_home,
            ),
            # What the steps of a crawl on Celery hand each other.
            deployment.resource("steps"): dg.FilesystemIOManager(
                base_dir=str(home.dagster / "storage")
            ),
        },
    )


def standalone_definitions() -> dg.Definitions:
    """With no host to say otherwise, assets materialized outside a job run as the jobs do."""
    ours = build_definitions()
    executor = next(iter(ours.jobs or ())).executor_def
    return dg.Definitions.merge(ours, dg.Definitions(executor=executor))
