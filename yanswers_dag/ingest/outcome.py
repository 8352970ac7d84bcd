"""What came of reading some sources."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from yanswers_dag.raw.merged import Merged


@dataclass
class Ingested:
    merged: Merged = field(default_factory=Merged)
    # Why a crawl ended early, such as a spent quota.
    stopped: str | None = None
    # The categories that could not be crawled, with the reason.
    failures: dict[str, str] = field(default_factory=dict)


def combined(parts: Sequence[Ingested]) -> Ingested:
    return Ingested(
        merged=sum((part.merged for part in parts), Merged()),
        stopped=next((part.stopped for part in parts if part.stopped), None),
        failures={name: why for part in parts for name, why in part.failures.items()},
    )
