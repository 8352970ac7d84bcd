"""Any sequence of merges leaves what a plain dictionary, updated post by post, would hold."""

from dataclasses import dataclass, field

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from yanswers_dag.home import Home
from yanswers_dag.posts import UNCATEGORISED
from yanswers_dag.raw import rounds, spool
from yanswers_dag.raw.merge import merge
from yanswers_dag.store import delta
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.tables import Batch
from yanswers_dag_tests.raw.posts import answer, batch, day, question, stored

BLANKS = (None, "", [], False, UNCATEGORISED)
FLAGS = {"closed", "restricted", "accepted"}


@dataclass
class Known:
    seen_at: object
    row: dict | None = None  # None once deleted.
    stated: set = field(default_factory=set)


class Model(dict):
    def rows(self):
        return {id_: known.row for id_, known in self.items() if known.row}

    def take(self, new):
        questions, answers = new.questions.rows(named=True), new.answers.rows(named=True)
        times = [q["asked_at"] for q in questions] + [a["answered_at"] for a in answers]
        seen_at = new.seen_at or max(times, default=None)
        for row in questions:
            stated = set(row) if new.seen_at else FLAGS
            if row["category"] != UNCATEGORISED:
                stated = stated | {"category"}
            self.see(row["question_id"], row, seen_at, stated)
        for id_ in new.deleted_question_ids:
            self.delete(id_, seen_at)
        for row in answers:
            if row["question_id"] in self.rows():
                self.see(row["answer_id"], row, seen_at, set(row) if new.seen_at else FLAGS)

        whole = [q["question_id"] for q in questions if new.whole_threads]
        shown = {row["answer_id"] for row in answers if row["question_id"] in self.rows()}
        for id_, row in self.rows().items():
            if "answer_id" not in row:
                continue
            if row["question_id"] not in self.rows():
                self[id_] = Known(max(seen_at, self[id_].seen_at))
            elif row["question_id"] in whole and id_ not in shown:
                self.delete(id_, seen_at)

    def see(self, id_, row, seen_at, stated):
        known = self.setdefault(id_, Known(seen_at))
        if seen_at < known.seen_at and not known.row:
            return
        versions = [(known.row or row, known.stated), (row, stated)]
        (old, _), (new, new_stated) = versions[:: 1 if seen_at >= known.seen_at else -1]
        merged = {c: v if v not in BLANKS or c in new_stated else old[c] for c, v in new.items()}
        self[id_] = Known(max(seen_at, known.seen_at), merged, known.stated | stated)

    def delete(self, id_, seen_at):
        if id_ not in self or self[id_].seen_at <= seen_at:
            self[id_] = Known(seen_at)


numbers, texts = st.integers(0, 5), st.sampled_from(["", "one", "two"])
questions = st.builds(
    question,
    numbers,
    st.sampled_from(["hops", "malt", "Q&A", None]),
    body=texts,
    asker_name=st.sampled_from([None, "Ann", "Bo"]),
    closed=st.booleans(),
)
answers = st.builds(answer, numbers, numbers, body=texts, accepted=st.booleans())


@st.composite
def batches(draw):
    asked = draw(st.lists(questions, max_size=5, unique_by=lambda post: post.question_id))
    answered = draw(st.lists(answers, max_size=5, unique_by=lambda post: post.answer_id))
    if draw(st.booleans()):
        return batch(*asked, *answered)
    deleted = {f"q{n}" for n in draw(st.sets(numbers, max_size=1))}
    return batch(
        *asked,
        *answered,
        seen_at=day(draw(st.integers(3, 8))),
        whole_threads=draw(st.booleans()),
        deleted_question_ids=list(deleted - {post.question_id for post in asked}),
    )


@pytest.fixture(scope="module", autouse=True)
def _tiny_parts_rounds_and_memory():
    """Six threads then take the paths that millions do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delta, "FILE_BYTES", 500)
        patch.setattr(rounds, "ROUND_BYTES", 600)
        patch.setattr(spool, "MEMORY_BYTES", 400)
        yield


def by_category(rows):
    grouped = {}
    for id_, row in rows.items():
        grouped.setdefault(partition_key(rows[row["question_id"]]["category"]), {})[id_] = row
    return grouped


def without_revision(rows):
    return {id_: {c: v for c, v in row.items() if c != "revision"} for id_, row in rows.items()}


@settings(max_examples=25, phases=[Phase.generate])  # Shrinking whole histories takes minutes.
@given(st.lists(batches(), min_size=3, max_size=6))
def test_merges_match_the_model(tmp_path_factory, history):
    home, model, revisions = Home(tmp_path_factory.mktemp("home")), Model(), {}
    for new in history:
        before, snapshot = model.rows(), RawCrawl(home)
        merged = merge(home, [new])
        model.take(new)
        after, raw, found = model.rows(), RawCrawl(home), stored(home)
        assert without_revision(found) == after

        old, now = by_category(before), by_category(after)
        assert merged.changed == {key for key in old | now if old.get(key) != now.get(key)}
        for key in old.keys() - merged.changed:
            assert raw.paths("answers", [key]) == snapshot.paths("answers", [key])
        people = [each.people().sort("user_id").collect() for each in (snapshot, raw)]
        authors = {row.get("asker_id") or row["user_id"] for row in after.values()}
        assert people[1]["user_id"].to_list() == sorted(authors)
        is_same = before == after and people[0].equals(people[1])
        assert raw.revision == snapshot.revision + (not is_same)
        assert (raw.fingerprint == snapshot.fingerprint) == is_same

        touched = {id_ for id_ in after if before.get(id_) != after[id_]}
        revisions = {id_: raw.revision if id_ in touched else revisions[id_] for id_ in after}
        assert {id_: row["revision"] for id_, row in found.items()} == revisions
        assert merged.new_questions + merged.new_answers == len(after.keys() - before.keys())
        assert merged.updated_questions + merged.updated_answers == len(touched & before.keys())
        assert merged.deleted_questions + merged.deleted_answers == len(before.keys() - after)


@settings(max_examples=10)
@given(st.lists(questions, max_size=6), st.lists(answers, max_size=6), st.integers(1, 3))
def test_how_a_file_is_cut_into_batches_does_not_matter(tmp_path_factory, asked, answered, size):
    whole, cut = (Home(tmp_path_factory.mktemp("home")) for _ in range(2))
    posts = batch(*asked, *answered)
    merge(whole, [posts])
    pieces = [Batch(answers=piece) for piece in posts.answers.iter_slices(size)]
    merge(cut, pieces + [Batch(questions=piece) for piece in posts.questions.iter_slices(size)])
    assert stored(cut) == stored(whole)
