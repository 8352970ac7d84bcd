"""What Dagster loads. The home is `YANSWERS_HOME`, else `./data`."""

from yanswers_dag.defs.assembly import build_definitions
from yanswers_dag.home import Home

defs = build_definitions(Home.find())
