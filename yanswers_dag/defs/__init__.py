"""Assets, checks, jobs, sensors and schedules: the only code that imports Dagster."""

from yanswers_dag.defs.assembly import build_definitions
from yanswers_dag.defs.resources import HomeResource

__all__ = ["HomeResource", "build_definitions"]
