from datetime import UTC, datetime

from yanswers_dag.router import Suggestion

NOW = datetime(2025, 3, 1, tzinfo=UTC)


def suggestion(user_id, probability=0.1, name=None, reasons=("answers often",), last_seen_at=NOW):
    return Suggestion(
        user_id=user_id,
        name=name or user_id,
        probability=probability,
        reasons=list(reasons),
        last_seen_at=last_seen_at,
    )
