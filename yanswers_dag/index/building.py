"""Builds the index of the whole raw crawl, and opens it again."""

import logging
from pathlib import Path

from yanswers_dag.index.frames import name_people, tokenise_tables
from yanswers_dag.index.parallel import map_ahead
from yanswers_dag.index.post_index import INDEX_FOLDER, PostIndex
from yanswers_dag.memory import release_freed_memory
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.store.raw import RawCrawl

log = logging.getLogger(__name__)


def index_of(raw: RawCrawl) -> PostIndex:
    log.info("Indexing the posts")
    index = PostIndex()
    questions, answers = raw.questions(), raw.answers()
    # The questions are added while the answers are still being tokenised.
    apart = (questions, answers.clear()), (questions.clear(), answers)
    for tokenised in map_ahead(lambda tables: tokenise_tables(*tables), apart):
        index.add(tokenised)
        release_freed_memory()
    name_people(index, raw.people())
    return index


def save_index(folder: Path, index: PostIndex) -> Summary:
    index.save(folder / INDEX_FOLDER)
    return sizes_of(index)


def sizes_of(index: PostIndex) -> Summary:
    return {
        "questions": index.questions.size,
        "answers": index.answers.size,
        "people": index.people.size,
    }


def load_index(build: Build) -> PostIndex:
    return PostIndex.load(build.path / INDEX_FOLDER)
