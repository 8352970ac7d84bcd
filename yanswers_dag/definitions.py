"""What Dagster loads. The home is `YANSWERS_HOME`, else `./data`."""

from yanswers_dag.defs.assembly import standalone_definitions

defs = standalone_definitions()
