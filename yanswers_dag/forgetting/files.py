"""Erases a person from the files that users put into a home: `inbox/` and `people.csv`."""

import json
import mmap
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from yanswers_dag.community.people_file import read_people
from yanswers_dag.community.roster import read_roster
from yanswers_dag.community.wishes import WishStore
from yanswers_dag.errors import YanswersError
from yanswers_dag.forgetting.person import Subject
from yanswers_dag.home import Home
from yanswers_dag.ingest.inbox import DONE, EARLY, REJECTED
from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.files.read import read_files
from yanswers_dag.store.atomic import replacing
from yanswers_dag.store.keys import name_key
from yanswers_dag.store.schemas import ANSWER, QUESTION


def erase_from_inbox(home: Home, subject: Subject) -> Iterator[str]:
    """Deletes each crawl that holds the person, since most formats cannot be edited. Says so."""
    shelves = (home.inbox / shelf for shelf in (DONE, EARLY, REJECTED))
    for crawl in sorted(path for shelf in shelves for path in shelf.glob("*/")):
        reason = crawl.with_suffix(".reason.txt")
        try:
            holds = _spells_out([reason, *crawl.rglob("*")], subject) or _has_posts(home, crawl)
        except YanswersError:
            # Only what was merged can go without a look inside.
            if not (holds := crawl.parent.name == DONE):
                yield f"{crawl} cannot be read, and was left. Delete it if it may hold them."
        if holds:
            reason.unlink(missing_ok=True)
            shutil.rmtree(crawl)
            is_merged = crawl.parent.name == DONE
            yield f"Deleted {crawl}, which held them{'' if is_merged else ' and was never merged'}."


def _spells_out(paths: list[Path], subject: Subject) -> bool:
    """Finds the person in rows and columns that reading leaves out. A mere number is no sign."""
    words = [word for word in (subject.user_id, *subject.names) if word and not word.isdigit()]
    pattern = re.compile(rb"(?<!\w)(?:%b)(?!\w)" % b"|".join(re.escape(w.encode()) for w in words))
    for path in paths:
        if words and path.is_file() and path.stat().st_size:
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
                if any(data.find(word.encode()) >= 0 for word in words) and pattern.search(data):
                    return True
    return False


def _has_posts(home: Home, crawl: Path) -> bool:
    forgotten, paths = Forgotten(home), list(crawl.iterdir())
    for batch in read_files(paths[0] if len(paths) == 1 else crawl, load_settings(home).files):
        tables = (QUESTION, batch.questions), (ANSWER, batch.answers)
        if forgotten.drop(batch.people).height < batch.people.height or any(
            posts.filter(forgotten.wrote(kind, posts)).height for kind, posts in tables
        ):
            return True
    return False


def erase_from_people_file(home: Home, subject: Subject) -> Iterator[str]:
    """Removes their lines, each only if the file then still says the same of everyone else."""
    path, settings = home.people_file, load_settings(home).files
    if not path.exists():
        return
    read_roster(home)  # Ties each name in the file to the accounts that it stands for.
    ties, listed = WishStore(home).ties(), read_people(path, settings)
    names = {name.lower() for name in subject.names}

    def is_theirs(entry: str) -> bool:
        tied = ties.get(name_key(entry))
        is_named = name_key(entry) in names if tied is None else tied == {subject.user_id}
        return entry == subject.user_id or is_named

    theirs = set(filter(is_theirs, listed))
    others = {entry: wishes for entry, wishes in listed.items() if entry not in theirs}
    stored = path.read_bytes()
    encoding = settings.encoding if (stated := json.detect_encoding(stored)) == "utf-8" else stated
    lines = stored.decode(encoding).splitlines(keepends=True)
    for number in reversed(range(1, len(lines))):
        if any(re.search(rf"(?<!\w){re.escape(entry)}(?!\w)", lines[number]) for entry in theirs):
            shorter = lines[:number] + lines[number + 1 :]
            try:
                with replacing(path.resolve()) as draft:
                    draft.write_bytes("".join(shorter).encode(encoding))
                    shutil.copymode(path, draft)
                    if not others.items() <= read_people(draft, settings).items():
                        raise YanswersError("The line is somebody else's.")
            except YanswersError:
                continue
            lines = shorter
    left = set(map(name_key, read_people(path, settings)))
    if left & {*names, (subject.user_id or "").lower()}:
        yield f"{path} still has a row with their name, which may stand for someone else too."
