"""Where Dagster keeps its history: the home's `dagster/`, unless `DAGSTER_HOME` is set."""

import os
from pathlib import Path

import dagster as dg
from filelock import FileLock

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.store.atomic import write_text

DAGSTER_YAML = """\
telemetry:
  enabled: false
nux:
  enabled: false
event_log_storage:
  module: yanswers_dag.defs.event_log
  class: EventLog
  config:
    base_dir:
      env: DAGSTER_HOME
# Progress is in the event log, so there is no output to capture.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
retention:
  sensor:
    purge_after_days: 7
  schedule:
    purge_after_days: 30
"""


def instance_folder(home: Home) -> Path:
    return Path(os.environ.get("DAGSTER_HOME") or home.dagster).expanduser().resolve()


def open_instance(home: Home, folder: Path | None = None) -> dg.DagsterInstance:
    """Also sets the environment, by which Dagster's own processes find the instance."""
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    folder = folder or instance_folder(home)
    os.environ["DAGSTER_HOME"] = str(folder)
    home.create()
    folder.mkdir(parents=True, exist_ok=True)
    # Two first runs would both create the instance's tables.
    with FileLock(folder / "opening.lock"):
        if folder == home.dagster and not (folder / "dagster.yaml").exists():
            write_text(folder / "dagster.yaml", DAGSTER_YAML)
        try:
            instance = dg.DagsterInstance.get()
            instance.get_runs(limit=1)
            instance.all_asset_keys()
        except dg.DagsterError as error:
            raise YanswersError(f"{folder / 'dagster.yaml'}: {error}") from None
    return instance
