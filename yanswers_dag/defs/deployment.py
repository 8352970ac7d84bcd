"""One community's place among Dagster definitions: its home, and the names that it goes by."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import dagster as dg

from yanswers_dag.defs.partitions import Partitions
from yanswers_dag.home import Home
from yanswers_dag.settings import Settings


@dataclass(frozen=True)
class Deployment:
    home: Home
    # As they were when the definitions were loaded. Steps read them anew, from the resource.
    settings: Settings
    prefix: str | None = None

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([self.prefix, asset] if self.prefix else [asset])

    def name(self, name: str) -> str:
        """Of a job, sensor, schedule, group or op."""
        return f"{self.prefix}_{name}" if self.prefix else name

    def resource(self, name: str) -> str:
        """The key of a resource. No host uses it for one of its own, even with no prefix."""
        return f"{self.prefix or 'yanswers'}_{name}"

    @property
    def needs_home(self) -> set[str]:
        return {self.resource("home")}

    def home_of(self, context: Any) -> Home:
        return getattr(context.resources, self.resource("home")).home

    def settings_of(self, context: Any) -> Settings:
        return getattr(context.resources, self.resource("home")).settings

    def declaration(self, asset: str, group: str) -> dict[str, Any]:
        """The arguments of `dg.asset` that tie it to this community."""
        return {
            "key": self.key(asset),
            "group_name": self.name(group),
            "io_manager_key": self.resource("builds"),
            "required_resource_keys": self.needs_home,
        }

    @cached_property
    def partitions(self) -> Partitions:
        return Partitions(self.name("categories"), self.key("raw_crawl"), self.home)
