"""What a source holds, for `yanswers check`."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import polars as pl

from yanswers_dag.sources.files.cleaning.repeats import REPEAT
from yanswers_dag.tables import Batch

NO_QUESTION = "answer to a question that is not in this source (kept if the home has it)"


def survey(batches: Iterable[Batch]) -> dict[str, Any]:
    """Keeps no text, and counts a repeated id once."""
    asked, answered = [], []
    skipped: Counter[str] = Counter()
    for batch in batches:
        asked.append(batch.questions.select("question_id", "asker_id", "category", at="asked_at"))
        answered.append(
            batch.answers.select(
                "answer_id", "question_id", "user_id", "accepted", at="answered_at"
            )
        )
        skipped += batch.skipped
    questions = pl.concat(asked).unique("question_id", keep="last")
    answers = pl.concat(answered).unique("answer_id", keep="last")
    skipped[REPEAT] += sum(map(len, asked + answered)) - len(questions) - len(answers)
    if len(questions):
        joined = answers.join(questions, "question_id", "semi")
        skipped[NO_QUESTION] = len(answers) - len(joined)
        answers = joined
    times = pl.concat([questions["at"], answers["at"]])
    span = pl.Series([times.min(), times.max()], dtype=times.dtype).dt.to_string("%FT%TZ")
    return {
        "questions": len(questions),
        "answers": len(answers),
        "accepted": answers["accepted"].sum(),
        "askers": questions["asker_id"].drop_nulls().n_unique(),
        "answerers": answers["user_id"].drop_nulls().n_unique(),
        "categories": questions["category"].n_unique(),
        "first_post": span[0],
        "last_post": span[1],
        "skipped": dict((+skipped).most_common()),
    }
