"""`yanswers check`: what a source holds."""

import json
from typing import Any

import click

from yanswers_dag.cli.options import home_option, json_option, printable
from yanswers_dag.home import Home
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.sources.files.path import existing_path
from yanswers_dag.sources.files.read import read_files
from yanswers_dag.sources.files.survey import survey
from yanswers_dag.sources.sites import sites


@click.command()
@click.argument("source")
@json_option
@home_option
def check(source: str, as_json: bool, home: Home) -> None:
    """Show what SOURCE holds, and write nothing.

    SOURCE is a file, a folder, a zip, demo, discourse:URL, stackexchange:SITE, github:OWNER/REPO or
    issues:URL. It is read with the home's settings.
    """
    facts = _survey(source, home)
    click.echo(json.dumps(facts, indent=2) if as_json else "\n".join(_lines(facts)))


def _survey(source: str, home: Home) -> dict[str, Any]:
    settings = load_settings(home)
    if source == "demo":
        return {"made_up": True} | survey([demo_batch()])
    if sites.is_live(source):
        return sites.survey(source, settings.crawl)
    return survey(read_files(existing_path(source), settings.files, settings.crawl.bots))


def _lines(facts: dict[str, Any]) -> list[str]:
    lines = []
    for name, value in facts.items():
        label = name.replace("_", " ").capitalize()
        if not isinstance(value, dict):
            lines.append(f"{label:<12}{_shown(value)}")
        elif value:
            lines += [label, *(f"{_shown(count):>10}  {key}" for key, count in value.items())]
    return [printable(line) for line in lines]


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:,}" if isinstance(value, int) else str("unknown" if value is None else value)
