"""Dagster's event log in one SQLite file, over connections that stay open.

Dagster's own SQLite logs connect anew for every event, which would make the events of a few
hundred partitions the slowest part of a run: 20 s for 300 events, against 1.5 s. There is no public
way to change that, hence the private imports.
"""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher


class EventLog(ConsolidatedSqliteEventLogStorage):
    """Homes name this class in their `dagster.yaml`, so it must keep its name and place."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @cached_property
    def _engine(self) -> sqlalchemy.Engine:
        def connect() -> sqlite3.Connection:
            connection = sqlite3.connect(self.get_db_path(), timeout=30, check_same_thread=False)
            # A power cut may lose the last events, and the next run reports what is missing.
            connection.execute("PRAGMA synchronous = NORMAL")
            return connection

        return sqlalchemy.create_engine(self._conn_string, creator=connect, max_overflow=-1)

    def _connect(self) -> AbstractContextManager[sqlalchemy.Connection]:  # type: ignore[override]
        return self._engine.begin()

    @cached_property
    def _schema(self) -> sqlalchemy.Inspector:
        # It remembers what it has read, where Dagster would read it anew for each asset's event.
        return sqlalchemy.inspect(self._engine)

    def upgrade(self) -> None:
        super().upgrade()
        self._schema.clear_cache()

    def has_table(self, table_name: str) -> bool:
        return self._schema.has_table(table_name)

    def _has_asset_key_col_on_connection(self, conn: Any, column_name: str) -> bool:
        return any(one["name"] == column_name for one in self._schema.get_columns("asset_keys"))

    @cached_property
    def _watcher(self) -> SqlPollingEventWatcher:
        # The inherited watcher waits for the main file to change, which open connections put off.
        return SqlPollingEventWatcher(self)

    def watch(self, run_id: str, cursor: str | None, callback: Callable) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Callable) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        self._engine.dispose()
