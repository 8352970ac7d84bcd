"""Builds what a router loads: the fitted models, and the index of every post crawled so far."""

from datetime import UTC, datetime
from pathlib import Path

from yanswers_dag.embeddings.building import encode_questions
from yanswers_dag.embeddings.encoder import Encoder, encoder_in
from yanswers_dag.embeddings.encoder_files import ENCODER_FOLDER
from yanswers_dag.embeddings.passages import passages_of
from yanswers_dag.embeddings.space import QuestionEmbeddings, TermSpace, embed_questions
from yanswers_dag.errors import YanswersError
from yanswers_dag.index.building import index_of, load_index, sizes_of
from yanswers_dag.index.frames import name_people, tokenise_tables
from yanswers_dag.index.post_index import INDEX_FOLDER
from yanswers_dag.models.layout import CASCADE_FILE, RANKER_FILE, SPACE_FILE
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.store.raw import RawCrawl

# A late or edited post may shift every post after it. Past this much, a new index is quicker.
MOST_SHIFTING = 5e9


def build_router(
    folder: Path,
    raw: RawCrawl,
    post_index: Build,
    embeddings: Build,
    cascade: Build,
    ranker: Build,
    last: Build | None,
) -> Summary:
    """The raw crawl may be ahead of the other inputs, as it is between two refits."""
    if ranker.summary["encoder"] != embeddings.summary["encoder"]:
        raise YanswersError("The ranker was fitted on other embeddings. Materialize it first.")
    cascade.share(CASCADE_FILE, folder)
    ranker.share(RANKER_FILE, folder)
    ranker.share(SPACE_FILE, folder)
    if embeddings.summary["encoder"]:
        embeddings.share(ENCODER_FOLDER, folder)
    space, encoder = TermSpace.load(folder / SPACE_FILE), encoder_in(folder / ENCODER_FOLDER)

    is_same_fit = last and last.summary["ranker"] == ranker.fingerprint
    embedded = _caught_up(last, raw, space, encoder) if last and is_same_fit else None
    is_current = embedded is None and post_index.summary["posts"] == raw.fingerprint
    if embedded is None:
        index = load_index(post_index) if is_current else index_of(raw)
        if encoder:
            arrays, _ = encode_questions(raw, encoder, embeddings)
            index = index.with_text_embeddings(arrays["questions"], arrays["embeddings"])
        embedded = embed_questions(index, space)
    if is_current and not encoder:
        post_index.share(INDEX_FOLDER, folder)
    else:
        embedded.index.save(folder / INDEX_FOLDER)
    embedded.save(folder)
    ends_at = datetime.fromtimestamp(embedded.index.ends_at, UTC)
    return sizes_of(embedded.index) | {
        "revision": raw.revision,
        "ranker": ranker.fingerprint,
        "fitted_at": ranker.summary["fitted_at"],
        "data_ends_at": ends_at.isoformat(timespec="seconds"),
    }


def _caught_up(
    router: Build, raw: RawCrawl, space: TermSpace, encoder: Encoder | None
) -> QuestionEmbeddings | None:
    """A router's index with the posts that changed since, or None if a new one is better."""
    if router.summary["revision"] >= raw.revision:
        return None
    questions, answers = (t.collect().lazy() for t in raw.changed_since(router.summary["revision"]))
    index, posts = load_index(router), tokenise_tables(questions, answers)
    late = sum(int((rows["at"] < index.ends_at).sum()) for rows in (posts.questions, posts.answers))
    if late * (index.questions.size + index.answers.size) > MOST_SHIFTING:
        return None
    embedded = QuestionEmbeddings.load(index, space, router.path)
    index.add(posts)
    name_people(index, raw.people())
    categories = raw.categories.values()
    sizes = sum(each.questions for each in categories), sum(each.answers for each in categories)
    if sizes != (index.questions.size, index.answers.size):  # Posts were deleted.
        return None
    if encoder:
        for question_keys, passages in passages_of(questions):
            index.set_text_embeddings(question_keys, encoder.encode_all(passages))
    embedded.embed(index.question_rows.find(posts.questions["key"]))
    return embedded
