"""A number with its noun."""


def count(value: float, noun: str, plural: str | None = None) -> str:
    return f"{value:,.0f} {noun if round(value) == 1 else plural or noun + 's'}"
