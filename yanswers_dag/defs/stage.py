"""Turns a plain function into an asset, rebuilt only when its inputs, settings or code change.

The function writes into `folder` and returns a summary. Its other arguments say what it reads:

    an asset's name   that asset: a `RawCrawl` for `raw_crawl`, else a `Build`
    tables            the build that holds all the DuckDB tables
    options           what the stage's `options` gave, which is part of the fingerprint
    last              its own last build, if any, to save work with
    home              the home, for what is kept outside the assets
"""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg

from yanswers_dag import __version__
from yanswers_dag.defs.code_version import code_version
from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.defs.steps import shown, step
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.memory import release_freed_memory
from yanswers_dag.models.layout import LAYOUT
from yanswers_dag.settings import Settings
from yanswers_dag.store import builds
from yanswers_dag.store.builds import Build, Summary, fingerprint_of
from yanswers_dag.store.raw import RawCrawl

TABLES_BUILD = "tables"
NOT_INPUTS = {"folder", "options", "last", "home"}
# For `more`: of the steps that are ready, this one runs last, so that routing need not wait.
AFTER_THE_ROUTER = {"op_tags": {"dagster/priority": -1, "dagster-celery/priority": 4}}
Inputs = Mapping[str, Build | RawCrawl]


def usable_build(home: Home, raw: RawCrawl, name: str) -> Build | None:
    """What was learned from the demo says nothing about the community that replaced it."""
    build = builds.current(home, name)
    made_for = build and (build.summary.get("community"), build.summary.get("layout"))
    return build if made_for == (raw.community, LAYOUT) else None


@dataclass(frozen=True)
class Stage:
    function: Callable[..., Summary]
    group: str
    kinds: set[str] | None = None
    # Assets that it does not read, but whose blocking checks it waits for.
    after: Sequence[str] = ()
    # Is given the home, its settings and, as keywords, any run config that `more` declares.
    options: Callable[..., object] = lambda _home, _settings: None
    # Whether its inputs may have been built from different posts.
    mixes_ages: bool = False
    # Puts a build where users look for it. Called for a reused build too.
    publish: Callable[[Home, Build], object] = lambda _home, _build: None
    # Metadata beyond the summary.
    show: Callable[[Home, Build], dict[str, Any]] = lambda _home, _build: {}
    # Each check takes the summary, and is described by its docstring.
    checks: Sequence[Callable[[Summary], dg.AssetCheckResult]] = ()
    # Passed on to `dg.asset`.
    more: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def arguments(self) -> list[str]:
        return list(inspect.signature(self.function).parameters)

    @property
    def inputs(self) -> list[str]:
        return [name for name in self.arguments if name not in NOT_INPUTS]

    @cached_property
    def code_version(self) -> str:
        return code_version(self.function)

    def drafting(
        self, home: Home, settings: Settings, inputs: Inputs, **config: Any
    ) -> AbstractContextManager[Build]:
        origins = {name: _origin(value) for name, value in inputs.items()}
        origin = origins[self.inputs[0]]
        if not self.mixes_ages and any(other != origin for other in origins.values()):
            raise YanswersError(
                f"The inputs of {self.name} ({', '.join(inputs)}) were built from different posts. "
                f"Materialize them first, or build everything: {home.command('run')}"
            )
        options = self.options(home, settings, **config)
        made_from = {name: value.fingerprint for name, value in inputs.items()}

        def make(folder: Path) -> Summary:
            release_freed_memory()
            last = builds.current(home, self.name)
            given = {"folder": folder, "options": options, "last": last, "home": home, **inputs}
            summary = self.function(**{name: given[name] for name in self.arguments})
            return summary | origin | {"layout": LAYOUT}

        parts = __version__, LAYOUT, self.code_version, origin, made_from, options
        return builds.drafting(home, self.name, fingerprint_of(*parts), make)

    def asset(self, deployment: Deployment) -> dg.AssetsDefinition:
        def compute(context: dg.AssetExecutionContext, **inputs: Any) -> Iterator[Any]:
            config = context.op_execution_context.op_config or {}
            with (
                step(context, deployment) as home,
                self.drafting(home, deployment.settings_of(context), inputs, **config) as build,
            ):
                metadata = shown(build.summary) | {"reused": build.reused} | self.show(home, build)
                version = dg.DataVersion(build.fingerprint)
                yield dg.Output(build, metadata=metadata, data_version=version)
                self.publish(home, build)
            yield from (check(build.summary) for check in self.checks)

        # Every table has the same build, so any of them stands for it.
        read = {name: "questions" if name == TABLES_BUILD else name for name in self.inputs}
        return dg.asset(
            **deployment.declaration(self.name, self.group),
            description=inspect.getdoc(self.function),
            ins={name: dg.AssetIn(deployment.key(asset)) for name, asset in read.items()},
            deps=[deployment.key(name) for name in self.after if name not in read.values()],
            kinds=self.kinds,
            code_version=self.code_version,
            check_specs=[
                dg.AssetCheckSpec(
                    check.__name__, asset=deployment.key(self.name), description=check.__doc__
                )
                for check in self.checks
            ],
            **self.more,
        )(compute)


def stage(**declared: Any) -> Callable[[Callable[..., Summary]], Stage]:
    return lambda function: Stage(function, **declared)


def _origin(value: Build | RawCrawl) -> Summary:
    """The posts that an input goes back to."""
    if isinstance(value, RawCrawl):
        return {"community": value.community, "posts": value.fingerprint, "made_up": value.made_up}
    return {name: value.summary[name] for name in ("community", "posts", "made_up")}
