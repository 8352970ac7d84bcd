"""The home's `inbox/`: crawls that people or other programs drop for the next run.

A crawl is a file, a folder, or files that belong together. It moves to `.reading/`, and from there
to `done/` or, with the reason beside it, to `rejected/`. Answers that came before their questions
stop over in `.early/`. No crawl is ever deleted.
"""

import fcntl
import logging
import re
import signal
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from yanswers_dag.errors import QuestionsMissing, YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.outcome import Ingested, combined
from yanswers_dag.store.raw import check_format

logger = logging.getLogger(__name__)

READING, EARLY, DONE, REJECTED = ".reading", ".early", "done", "rejected"
# How long such answers wait. They are read again after each later crawl, and then a last time.
EARLY_SECONDS = 600
UNFINISHED_DOWNLOADS = (".part", ".partial", ".filepart", ".crdownload", ".tmp")
# Files whose names differ only in these words are one crawl.
COMPANIONS = re.compile("questions|answers|posts|users|tags|topics|threads|replies|issues|comments")

Crawl = list[Path]


def _is_temporary(path: Path) -> bool:
    return path.name.startswith(".") or path.name.endswith(UNFINISHED_DOWNLOADS)


def _crawl_name(path: Path) -> str:
    """The same for files that belong together, and for their temporary names."""
    stem = path.name.lstrip(".").partition(".")[0].lower()
    shared = COMPANIONS.sub("*", stem)
    has_company = shared != stem or re.search(r"\.part\d", path.name)
    return shared if has_company and path.is_file() else f"/{path.name}"


def _dropped(home: Home) -> list[Crawl]:
    crawls: dict[str, Crawl] = defaultdict(list)
    for path in home.inbox.glob("*"):
        if path.name not in (DONE, REJECTED):
            crawls[_crawl_name(path)].append(path)
    return [crawls[name] for name in sorted(crawls) if not all(map(_is_temporary, crawls[name]))]


def _is_open_for_writing(path: Path) -> bool:
    """Tells a stalled copy from a finished one: Linux refuses to lease a file with a writer."""
    if sys.platform != "linux" or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            # The signal for a broken lease would end this process; SIGURG is ignored.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _is_whole(crawl: Crawl, quiet_seconds: float) -> bool:
    if any(map(_is_temporary, crawl)):
        return False
    paths = [inner for path in crawl for inner in (path, *path.rglob("*"))]
    try:
        # A file from a machine whose clock runs ahead counts from its arrival.
        written = max(min(stat.st_mtime, stat.st_ctime) for stat in map(Path.lstat, paths))
    except FileNotFoundError:
        return False
    return time.time() - written >= quiet_seconds and not any(map(_is_open_for_writing, paths))


def _half_read(home: Home) -> list[Path]:
    """What a run was reading when it died."""
    return sorted((home.inbox / READING).glob("*"))


def _early(home: Home) -> list[Path]:
    return sorted((home.inbox / EARLY).glob("*"))


def _is_overdue(folder: Path) -> bool:
    return time.time() - folder.stat().st_mtime > EARLY_SECONDS


def has_crawls(home: Home, quiet_seconds: float) -> bool:
    left_over = _half_read(home) or any(map(_is_overdue, _early(home)))
    return bool(left_over) or any(_is_whole(c, quiet_seconds) for c in _dropped(home))


def _claim(home: Home, crawl: Crawl) -> Path:
    name = f"{datetime.now(UTC):%Y-%m-%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
    folder = home.inbox / READING / name
    folder.mkdir(parents=True)
    for path in crawl:
        path.rename(folder / path.name)
    return folder


def _claimed(home: Home, quiet_seconds: float) -> Iterator[Path]:
    yield from _half_read(home)
    # Someone who copies a file in and starts a run at once expects that run to read it.
    deadline = time.monotonic() + quiet_seconds
    while time.monotonic() < deadline and not all(
        _is_whole(crawl, quiet_seconds) for crawl in _dropped(home)
    ):
        time.sleep(0.05)
    for crawl in _dropped(home):
        if _is_whole(crawl, quiet_seconds):
            yield _claim(home, crawl)
        else:
            logger.info("%s is still being copied, and waits for a later run.", crawl[0])


def _file_away(home: Home, folder: Path, shelf: str) -> Path:
    (home.inbox / shelf).mkdir(exist_ok=True)
    return folder.rename(home.inbox / shelf / folder.name)


def place_when_done(home: Home, path: Path) -> str | None:
    """None unless the path is being read from the inbox."""
    reading = home.inbox / READING
    is_ours = path.is_relative_to(reading)
    return str(home.inbox / DONE / path.relative_to(reading)) if is_ours else None


def _reject(home: Home, folder: Path, reason: str) -> None:
    place = home.inbox / REJECTED / folder.name
    reason = reason.replace(str(folder), str(place))
    _file_away(home, folder, REJECTED)
    place.with_suffix(".reason.txt").write_text(f"{reason}\n", "utf-8", "backslashreplace")
    logger.warning("A crawl in the inbox was set aside. %s", reason)


def read_inbox(home: Home, quiet_seconds: float, read: Callable[[Path], Ingested]) -> Ingested:
    """Calls `read` on each whole crawl."""
    if not home.inbox.is_dir():
        return Ingested()
    check_format(home)  # A fault of the home must not be blamed on a file.
    with FileLock(home.inbox / ".lock"):
        parts = [_read(home, folder, read) for folder in _claimed(home, quiet_seconds)]
        for folder in _early(home):
            if parts or _is_overdue(folder):
                parts.append(_read(home, _file_away(home, folder, READING), read))
    return combined(parts)


def _read(home: Home, folder: Path, read: Callable[[Path], Ingested]) -> Ingested:
    paths, ingested = list(folder.iterdir()), Ingested()
    try:
        ingested = read(paths[0] if len(paths) == 1 else folder)
        is_early = ingested.lacks_questions
    except (YanswersError, PermissionError) as error:
        is_early = isinstance(error, QuestionsMissing) and not _is_overdue(folder)
        if not is_early:
            _reject(home, folder, str(error))
            return ingested
    except (OSError, MemoryError):
        raise  # The machine's fault, so the next run reads the crawl again.
    except Exception as error:
        _reject(home, folder, f"{folder} could not be read: {error!r}")
        return ingested
    if is_early and not _is_overdue(folder):
        logger.info("%s waits for the questions that it answers.", paths[0].name)
        _file_away(home, folder, EARLY)
    else:
        _file_away(home, folder, DONE)
    return ingested


def rejections(home: Home) -> list[str]:
    """For each crawl that is still in `rejected/`, its files and why. The latest comes first."""
    found = []
    for reason in sorted((home.inbox / REJECTED).glob("*.reason.txt"), reverse=True):
        folder = reason.with_name(reason.name.removesuffix(".reason.txt"))
        if names := sorted(path.name for path in folder.glob("*")):
            found.append(f"{', '.join(names)}: {reason.read_text('utf-8').strip()}")
    return found


def give_up(home: Home, dropped_before: float, reason: str) -> None:
    """Sets aside what makes runs fail: the crawl they died on, or else all that they were for."""
    for folder in _half_read(home) or [
        _claim(home, crawl)
        for crawl in _dropped(home)
        if _is_whole(crawl, 0) and all(path.lstat().st_ctime < dropped_before for path in crawl)
    ]:
        _reject(home, folder, reason)
