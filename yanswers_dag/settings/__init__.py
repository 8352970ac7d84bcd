"""Reads the home's `yanswers.toml`. Each section has a file of its own here."""

import difflib
import json
import re
import tomllib
from typing import Any

from pydantic import Field, ValidationError

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.settings.evaluation import EvaluationSettings
from yanswers_dag.settings.files import FileSettings
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag.settings.models import CascadeSettings, RankerSettings
from yanswers_dag.settings.pipeline import PipelineSettings
from yanswers_dag.settings.section import Section
from yanswers_dag.settings.service import ServiceSettings
from yanswers_dag.settings.threads import ThreadSettings


class Settings(Section):
    files: FileSettings = FileSettings()
    crawl: CrawlSettings = CrawlSettings()
    threads: ThreadSettings = ThreadSettings()
    cascade: CascadeSettings = CascadeSettings()
    ranker: RankerSettings = RankerSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    pipeline: PipelineSettings = Field(default_factory=PipelineSettings)
    invitations: InvitationSettings = InvitationSettings()
    service: ServiceSettings = ServiceSettings()


def load_settings(home: Home) -> Settings:
    """Messages never quote a value, which may be a secret."""
    path = home.settings_file
    try:
        text = path.read_text(json.detect_encoding(path.read_bytes())) if path.exists() else ""
        return Settings.model_validate(_with_plain_names(_parse(text)))
    except UnicodeError:
        cause = "it is not UTF-8 text. Save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = (
            f"{error}. Each line must be a [section], a # comment or name = value, "
            'with text in straight quotes: channel = "team"'
        )
    except RecursionError:
        cause = "it is nested too deeply"
    except ValidationError as error:
        cause = "; ".join(_explain(fault) for fault in error.errors())
    except ValueError as error:
        cause = str(error)
    raise YanswersError(f"{path}: {cause}")


def _parse(text: str) -> dict[str, Any]:
    """TOML, but where the parser stops at a word such as `yes` or `False`, that word is text."""
    lines = text.split("\n")
    while True:
        try:
            return tomllib.loads("\n".join(lines))
        except tomllib.TOMLDecodeError as error:
            if not (place := re.match(r"Invalid value \(at line (\d+), column (\d+)", str(error))):
                raise
            row, column = int(place[1]) - 1, int(place[2]) - 1
            word = lines[row][column:].partition("#")[0].strip()
            if word.lower() not in ("true", "false", "yes", "no", "on", "off"):
                raise
            lines[row] = f'{lines[row][:column]}"{word}"'


def _with_plain_names(table: dict[str, Any]) -> dict[str, Any]:
    """`Daily-Cap` is `daily_cap`."""
    plain = {}
    for written, value in table.items():
        name = re.sub(r"[\s-]+", "_", written.strip().lower())
        if name in plain:
            raise ValueError(f"{name!r} is given twice")
        plain[name] = _with_plain_names(value) if isinstance(value, dict) else value
    return plain


def _explain(fault: Any) -> str:
    place = ".".join(str(step) for step in fault["loc"] if isinstance(step, str))
    if fault["type"] == "model_type":
        return f"{place} must be a section, headed [{place}]"
    if fault["type"] != "extra_forbidden":
        return f"{place}: {fault['msg'].removeprefix('Value error, ')}"
    *section, name = fault["loc"]
    if not section and isinstance(fault["input"], dict):
        return f"there is no section {name!r}. {_nearest_section(name)}"
    return f"there is no setting {place!r}. {_nearest_setting(name, ''.join(section))}"


def _nearest_section(name: str) -> str:
    if nearest := difflib.get_close_matches(name, Settings.model_fields, n=1):
        return f"Did you mean [{nearest[0]}]?"
    return f"The sections are {', '.join(Settings.model_fields)}"


def _nearest_setting(name: str, section: str) -> str:
    """Looks in every section, since a right name under a wrong heading is a common slip."""
    names = {title: list(type(values).model_fields) for title, values in Settings()}
    sections = {setting: title for title in (*names, section) for setting in names.get(title, ())}
    nearest = difflib.get_close_matches(name, sections, n=1)
    if nearest := nearest or [setting for setting in names.get(section, ()) if name in setting]:
        return f"Did you mean {nearest[0]} under [{sections[nearest[0]]}]?"
    if section:
        return f"[{section}] has {', '.join(names[section])}"
    return f"Settings go under a heading: {', '.join(f'[{title}]' for title in names)}"
