"""The benchmarks of one input. They share one built home."""

import json
import re
import tempfile
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import mean, median, quantiles

from benchmarks.measure import Ran, Row, duration, in_child, median_of_three, require, run
from benchmarks.service import load_service, time_pages
from yanswers_dag import Question
from yanswers_dag.home import Home
from yanswers_dag.store import builds

LATE_QUESTIONS = 1_000
NEW_THREADS = 100
# Enough for a Posts.xml of several of the reader's batches.
THREADS_IN_FILES = 30_000
POSTS_XML_COPIES = 4
FORMATS = ("Parquet", "CSV", "JSON Lines", "Yahoo XML", "Posts.xml", "7z")
FORMATS += ("table of posts", "mbox", "issues", "Discourse", "Slack")


class Bench:
    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.folder, self.home = source, folder, folder / "home"
        self.build = self.yanswers("run", source)
        holds = re.search(r"The home holds (.*)\.", self.build.output)
        self.contents = holds[1] if holds else ""

    def yanswers(self, *arguments: object) -> Ran:
        return run("yanswers", *arguments, "--home", self.home)

    @cached_property
    def late(self) -> list[Question]:
        return in_child("inputs:late_questions", self.home, LATE_QUESTIONS)[0]


def _stages(starts: list[tuple[float, str]], end: float) -> Iterator[Row]:
    for (start, name), (stop, _) in pairwise([(0.0, "Starting"), *starts, (end, "")]):
        yield Row(f"… {name}", duration(stop - start), f"{(stop - start) / end:.0%} of it")


def build(bench: Bench) -> Iterator[Row]:
    ran = bench.build
    peer, peak_mb = in_child("library:tfidf", bench.home)
    yield Row("Peer: `TfidfVectorizer().fit_transform`", duration(peer), peak_mb=peak_mb)
    yield ran.row("`yanswers run` from nothing", f"{ran.seconds / peer:.1f}× the peer")
    # A stage lasts from its line of progress to the next.
    starts = [
        (at, line.replace(str(bench.source), "the source"))
        for at, line in ran.progress
        if not line.endswith("posts so far")
    ]
    yield from _stages(starts, ran.seconds)


def commands(bench: Bench) -> Iterator[Row]:
    again = median_of_three(lambda: bench.yanswers("run", bench.source))
    require("Nothing new. Nothing to refit." in again.output, "A second run found work to do.")
    yield again.row("`yanswers run` with nothing new")

    last = bench.late[-1]
    question = "--title", last.title, "--body", last.body, "--category", last.category
    yield median_of_three(lambda: bench.yanswers("route", *question)).row("`yanswers route`, cold")

    # By the last answer, no question may be waiting any more.
    as_of = in_child("inputs:last_asked_at", bench.home)[0].isoformat()
    plan = median_of_three(lambda: bench.yanswers("invite", "--json", "--as-of", as_of))
    yield plan.row(f"`yanswers invite`, planning {len(json.loads(plan.output)):,} invitations")


def route(bench: Bench) -> Iterator[Row]:
    look_ups, peak_mb = in_child("library:bm25", bench.home, bench.late)
    peer = median(look_ups)
    yield Row("Peer: a top-100 `bm25s` look-up, median", duration(peer), peak_mb=peak_mb)

    times, peak_mb = in_child("library:routes", bench.home, bench.late)
    middle, slow = median(times["ranker"]), quantiles(times["ranker"], n=100)[-1]
    cascade, at_once = median(times["cascade"]), times["all at once"][0] / len(bench.late)
    rate = f"{mean(times['ranker']) / at_once:.1f}× a loop's rate"
    for what, seconds, ratio in [
        ("`Router.route`, median", middle, f"{middle / peer:.2f}× the peer"),
        ("`Router.route`, 99th percentile", slow, f"{slow / middle:.1f}× its median"),
        ("`Router.route` by the cascade, median", cascade, f"{cascade / peer:.2f}× the peer"),
        ("`Router.route_all` without reasons, for each question", at_once, rate),
        ("`Router.observe` of a question, median", median(times["a question"]), ""),
        ("`Router.observe` of an answer, median", median(times["an answer"]), ""),
    ]:
        yield Row(what, duration(seconds), ratio, peak_mb)


def formats(bench: Bench) -> Iterator[Row]:
    folder = bench.folder / "formats"
    (questions, answers), _ = in_child(
        "formats:write_formats", bench.home, THREADS_IN_FILES, POSTS_XML_COPIES, folder
    )

    def megabytes(name: str) -> float:
        return sum(file.stat().st_size for file in (folder / name).rglob("*.*")) / 1e6

    for name in FORMATS:
        ran = bench.yanswers("check", folder / name, "--json")
        found = json.loads(ran.output)
        # Yahoo's answers have no ids, so two by one person in one second are one. In a
        # mailing list, a question whose title starts with "Re:" may be a reply.
        whole = found["questions"] >= 0.999 * questions and found["answers"] >= 0.99 * answers
        require(whole, f"{name} was not read whole: {found}")
        size, of = (megabytes("Posts.xml"), " unpacked") if name == "7z" else (megabytes(name), "")
        cpu = f"{ran.cpu_seconds:,.1f} CPU seconds"
        what = f"`yanswers check`, {name} ({questions + answers:,} posts, {size:,.1f} MB{of})"
        yield Row(what, f"{size / ran.seconds:,.1f} MB/s", cpu, ran.peak_mb)

    # `check` keeps every id to count repeats, so the reader's memory is measured without it.
    first_peak_mb = None
    for name in ("Posts.xml", "larger"):
        seconds, peak_mb = in_child("library:read_through", folder / name)
        ratio = f"{peak_mb / first_peak_mb:.2f}× the memory above" if first_peak_mb else ""
        what = f"`read_files`, Posts.xml ({megabytes(name):,.1f} MB)"
        yield Row(what, f"{megabytes(name) / seconds:,.1f} MB/s", ratio, peak_mb)
        first_peak_mb = peak_mb


def update(bench: Bench) -> Iterator[Row]:
    home = Home(bench.home)
    ranker, landed = builds.current(home, "ranker"), []

    def land_and_invite() -> Ran:
        drop = Path(tempfile.mkdtemp(dir=bench.folder))
        landed[:] = in_child("inputs:write_new_threads", home.path, NEW_THREADS, drop)[0]
        home.inbox.mkdir(exist_ok=True)
        drop.rename(home.inbox / drop.name)
        job = "job", "execute", "-m", "yanswers_dag.definitions", "-j", "invite"
        return run("dagster", *job, YANSWERS_HOME=str(home.path), DAGSTER_HOME=str(home.dagster))

    ran = median_of_three(land_and_invite)
    routable, _ = in_child("library:are_routable", home.path, landed)
    require(routable, "The new threads did not reach the router.")
    require(builds.current(home, "ranker") == ranker, "The `invite` job refitted the ranker.")

    def time_of(event: str) -> float:
        return next(at for at, line in ran.progress if event in line)

    published = time_of("router - STEP_SUCCESS")
    yield Row(
        f"{len(landed)} new threads, from `inbox/` to routable by `dagster job execute -j invite`",
        duration(published),
        f"{published / bench.build.seconds:.1%} of a full build",
        ran.peak_mb,
    )
    starts = [
        (time_of("raw_crawl - STEP_START"), "Waiting out `inbox_quiet_seconds`, and merging"),
        (time_of("router - STEP_START"), "Updating the router"),
    ]
    yield from _stages(starts, published)
    yield ran.row("That whole job, with its invitations")


def desk(bench: Bench) -> Iterator[Row]:
    yield from time_pages(bench.home, bench.late)


def serve(bench: Bench) -> Iterator[Row]:
    yield from load_service(bench.home, bench.late)


# The last two add posts to the home.
BENCHMARKS = {
    each.__name__: each for each in (build, commands, route, formats, desk, update, serve)
}
