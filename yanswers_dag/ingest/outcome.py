"""What came of reading some sources."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from yanswers_dag.raw.merged import ORPHAN, Merged
from yanswers_dag.store.builds import Summary

FAILURES_NAMED = 5


@dataclass
class Ingested:
    merged: Merged = field(default_factory=Merged)
    # Why a crawl ended early, such as a spent quota.
    stopped: str | None = None
    # The categories that could not be crawled, with the reason.
    failures: dict[str, str] = field(default_factory=dict)
    # Why questions that have left the site were kept.
    not_deleted: str | None = None

    @property
    def lacks_questions(self) -> bool:
        """Whether it was answers alone, and some of them are to questions that are not there."""
        return bool(self.merged.skipped[ORPHAN]) and not self.merged.new_questions


def combined(parts: Sequence[Ingested]) -> Ingested:
    return Ingested(
        merged=sum((part.merged for part in parts), Merged()),
        stopped=next((part.stopped for part in parts if part.stopped), None),
        failures={name: why for part in parts for name, why in part.failures.items()},
        not_deleted=next((part.not_deleted for part in parts if part.not_deleted), None),
    )


def _listed(items: Iterable[tuple[str, object]]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in items)


def account_of(ingested: Ingested) -> Summary:
    """The counts, and a sentence under `skipped`, `stopped` and `failed` if there is cause."""
    merged = ingested.merged
    account: Summary = {name: n for name, n in vars(merged).items() if isinstance(n, int)}
    account["changed_categories"] = len(merged.changed)
    if merged.skipped.total():
        reasons = _listed((why, f"{count:,}") for why, count in merged.skipped.most_common())
        account["skipped"] = f"Rows left out: {merged.skipped.total():,} ({reasons})."
    if ingested.stopped:
        account["stopped"] = ingested.stopped
    if ingested.failures:
        reasons = _listed(list(ingested.failures.items())[:FAILURES_NAMED])
        account["failed"] = (
            f"Categories that could not be crawled: {len(ingested.failures):,} ({reasons}). "
            "The others are stored, and the next run tries these again."
        )
    if ingested.not_deleted:
        account["failed"] = f"{account.get('failed', '')} {ingested.not_deleted}".strip()
    return account
