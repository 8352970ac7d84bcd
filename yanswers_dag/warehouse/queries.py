"""The statements in the `sql` folder."""

from importlib.resources import files


def query(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")
