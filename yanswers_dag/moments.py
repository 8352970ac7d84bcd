"""A time as a user types it."""

from datetime import UTC, datetime

from yanswers_dag.errors import YanswersError


def parse_moment(text: str) -> datetime:
    """One without an offset is UTC."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or not 1970 <= moment.year <= 2200:
        raise YanswersError(f"{text!r} is not a time. Write it as 2027-03-25T14:30.")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
