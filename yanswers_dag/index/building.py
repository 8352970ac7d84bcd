"""Builds the index of the whole raw crawl, and opens it again."""

import logging
from pathlib import Path

from yanswers_dag.index.frames import name_people, tokenise_tables, use_present_names
from yanswers_dag.index.post_index import INDEX_FOLDER, PostIndex
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.store.raw import RawCrawl

log = logging.getLogger(__name__)


def index_of(raw: RawCrawl) -> PostIndex:
    log.info("Indexing the posts")
    index = PostIndex()
    # One table at a time, so that the questions' tokens are gone before the answers' come.
    index.add(tokenise_tables(raw.questions(), raw.answers().clear()))
    index.add(tokenise_tables(raw.questions().clear(), raw.answers()))
    name_people(index, raw.questions(), raw.answers())
    use_present_names(index, raw.people())
    return index


def save_index(folder: Path, index: PostIndex) -> Summary:
    index.save(folder / INDEX_FOLDER)
    return {
        "questions": index.questions.size,
        "answers": index.answers.size,
        "people": index.people.size,
    }


def load_index(build: Build) -> PostIndex:
    return PostIndex.load(build.path / INDEX_FOLDER)
