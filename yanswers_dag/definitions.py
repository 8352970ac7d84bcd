"""What Dagster loads. The home is `YANSWERS_HOME`, else `./data`."""

import dagster as dg

from yanswers_dag.defs import build_definitions

_ours = build_definitions()
# Assets that are materialized outside a job run as the jobs do.
defs = dg.Definitions.merge(
    _ours, dg.Definitions(executor=next(iter(_ours.jobs or ())).executor_def)
)
