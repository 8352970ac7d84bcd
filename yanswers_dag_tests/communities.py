"""Small made-up communities for the tests of features and models."""

from datetime import UTC, datetime, timedelta

from hypothesis import strategies as st

from yanswers_dag import Answer, Question
from yanswers_dag.embeddings.space import embed_questions
from yanswers_dag.embeddings.space_fitting import fit_space
from yanswers_dag.features.extractor import FeatureExtractor
from yanswers_dag.index.frames import authors_of, name_people, tokenise_tables
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.text import keys_of
from yanswers_dag.models.scorer import Past
from yanswers_dag.raw.merge import merge
from yanswers_dag.settings import Settings
from yanswers_dag.tables import Batch
from yanswers_dag_tests.building import update_router

START = datetime(2024, 1, 1, tzinfo=UTC)


def at(hours):
    return START + timedelta(hours=hours)


def question(id, hours, asker, **rest):
    return Question(question_id=id, asked_at=at(hours), asker_id=asker, **rest)


def answer(id, question_id, hours, user, **rest):
    return Answer(
        answer_id=id, question_id=question_id, answered_at=at(hours), user_id=user, **rest
    )


def batch_of(posts):
    return Batch.of(
        *([post for post in posts if isinstance(post, kind)] for kind in (Question, Answer))
    )


def state_of(questions, answers):
    index = PostIndex()
    index.add(tokenise_tables(questions, answers))
    name_people(index, authors_of(questions, answers))
    return index


def index_of(posts):
    batch = batch_of(posts)
    return state_of(batch.questions.lazy(), batch.answers.lazy())


def extractor_of(index):
    return FeatureExtractor(embed_questions(index, fit_space(index)))


def past_of(batch, until=float("inf"), **settings):
    tables = batch.questions.lazy(), batch.answers.lazy()
    return Past(state_of(*tables), until, lambda: tables, lambda: Settings(**settings))


def row_of(index, question_id):
    return int(index.question_rows.find(keys_of([question_id]))[0])


def publish(home, batch):
    merge(home, [batch])
    return update_router(home)


PEOPLE = st.sampled_from([None, "ann", "bo", "cy", "di"])
WORDS = st.lists(st.sampled_from(["hops", "yeast", "flat", "stout.", "why?"]), max_size=4).map(
    " ".join
)
# Few distinct times, so that ties are common.
HOURS = st.integers(0, 12).map(lambda step: 12 * step)


@st.composite
def communities(draw):
    """Questions, then answers. Some answers predate their question, as in merged threads."""
    questions = [
        question(
            f"q{i}",
            draw(HOURS),
            draw(PEOPLE),
            title=draw(WORDS),
            category=draw(st.sampled_from("xy")),
            tags=draw(st.lists(st.sampled_from("abc"), max_size=2)),
        )
        for i in range(draw(st.integers(2, 10)))
    ]
    answers = [
        answer(
            f"a{i}",
            draw(st.sampled_from(questions)).question_id,
            draw(HOURS),
            draw(PEOPLE),
            body=draw(WORDS),
            accepted=draw(st.booleans()),
        )
        for i in range(draw(st.integers(3, 25)))
    ]
    return questions, answers


def known_before(target, questions, answers):
    """The target, and the posts that were there before it."""
    earlier = [each for each in questions if each.asked_at < target.asked_at]
    ids = {each.question_id for each in earlier}
    return [
        target,
        *earlier,
        *(
            each
            for each in answers
            if each.question_id in ids and each.answered_at < target.asked_at
        ),
    ]
