import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.cli import COMMANDS
from yanswers_dag.cli.options import printable


def test_help_lists_every_command_without_importing_a_large_library():
    script = "from yanswers_dag.cli import main; main(['--help'])"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", script], capture_output=True, text=True
    )
    assert all(f"\n  {command} " in done.stdout for command in COMMANDS), done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"dagster", "polars", "numpy", "pydantic", "fastapi", "requests"}


def test_printable_keeps_words_and_drops_terminal_commands():
    assert printable("Bière\t麦\n\x1b[2J\x9b\x07\r\u202eend") == "Bière\t麦\n[2Jend"


@given(st.text())
def test_no_control_character_is_printed(text):
    assert not any((c < " " and c not in "\t\n") or "\x7f" <= c <= "\x9f" for c in printable(text))
