"""`yanswers route --file`: a table of questions in, a table of people out."""

import csv
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from yanswers_dag.cli.options import printable
from yanswers_dag.cli.printing import print_json, print_lines
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.plurals import count
from yanswers_dag.posts import Question
from yanswers_dag.router import Router
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.files.new_questions import read_new_questions
from yanswers_dag.store.demo import demo_notes

COLUMNS = ("question_id", "rank", "user_id", "name", "probability")
# A spreadsheet would run such a cell as a formula. A negative number is harmless.
_FORMULA = re.compile(r"(?!-\d+\Z)\s*[=+\-@]")


def route_file(router: Router, home: Home, path: Path, as_json: bool, **options: Any) -> None:
    """`options` are those of `Router.route_all`."""
    now = router.present()
    batches = read_new_questions(path, load_settings(home).files, now)
    questions = {
        row["question_id"]: Question(**row)
        for batch in batches
        for row in batch.questions.iter_rows(named=True)
    }
    if not questions:
        raise YanswersError(f"{path}: it holds no questions.")
    skipped = sum((batch.skipped for batch in batches), Counter[str]())
    if repeats := sum(len(batch.questions) for batch in batches) - len(questions):
        skipped["question whose id comes again further down"] = repeats
    print_lines(*(f"Left out: {why}: {number:,}" for why, number in skipped.items()), err=True)
    any_undated = any(question.asked_at == now for question in questions.values())
    print_lines(*(router.notes(None) if any_undated else demo_notes(home)), err=True)

    # In time order, a method that follows the posts never has to start again.
    in_order = sorted(questions, key=lambda question_id: questions[question_id].asked_at)
    routed = router.route_all(map(questions.__getitem__, in_order), **options)
    named = dict(zip(in_order, routed, strict=True))
    rows = [
        dict(zip(COLUMNS, (question_id, rank, one.user_id, one.name, one.probability), strict=True))
        | ({"reasons": one.reasons} if options["explain"] else {})
        for question_id in questions
        for rank, one in enumerate(named[question_id], 1)
    ]
    if as_json:
        print_json(rows)
    else:
        table = csv.writer(sys.stdout, lineterminator="\n")
        table.writerow([*COLUMNS, *["reasons"] * options["explain"]])
        table.writerows(map(_cell, row.values()) for row in rows)
    if without := sum(not people for people in named.values()):
        why = "no pool has that chance" if options["chance"] else "there is nobody to name"
        print_lines(f"The table lacks {count(without, 'question')}, for which {why}.", err=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    text = printable("; ".join(value) if isinstance(value, list) else str(value))
    return f"'{text}" if _FORMULA.match(text) else text
