"""Every later version must open the homes in `homes/`. Add one for each format; change none."""

import shutil
from pathlib import Path

import pytest

from yanswers_dag import Router
from yanswers_dag.community.people_file import read_people
from yanswers_dag.community.wishes import Wishes
from yanswers_dag.home import Home
from yanswers_dag.ingest.crawl import CHECKPOINT
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.invitations.record import Record, Status
from yanswers_dag.raw.journal import Journal
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.sites.crawl.watermarks import Watermarks
from yanswers_dag.store.manifest import FORMAT
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.building import build_tables, update_router
from yanswers_dag_tests.raw.posts import answer, day, export, question, stored

HOMES = Path(__file__).parent / "homes"


@pytest.fixture(params=range(1, FORMAT + 1))
def old_home(request, tmp_path):
    return Home(shutil.copytree(HOMES / f"format-{request.param}", tmp_path / "home"))


def test_the_raw_crawl_opens(old_home):
    raw, posts = RawCrawl(old_home), stored(old_home)
    assert set(posts) == {"q1", "a1", "q2", "a2", "q10"}
    assert [posts["q1"][c] for c in ("asked_at", "tags", "asker_name")] == [day(1), ["ipa"], "Zoë"]
    assert [posts["q2"][c] for c in ("category", "restricted")] == ["Malt & Grain", True]
    assert [posts["a1"][c] for c in ("accepted", "accepted_at")] == [True, day(2)]
    assert (raw.revision, raw.sources) == (3, ["discourse:https://forum.example"])
    names = dict(raw.people().select("user_id", "name").collect().rows())
    assert names == {"asker1": "Zoë", "user1": "Bo", "asker2": None, "user2": None, "asker10": None}
    marks = Watermarks.model_validate(raw.checkpoints[CHECKPOINT])
    assert marks.of("7").watermark == day(9).timestamp()


def test_the_settings_wishes_invitations_and_journal_open(old_home):
    settings = load_settings(old_home)
    assert (settings.cascade.clusters, settings.invitations.daily_cap) == ([2], 2)
    assert read_people(old_home.people_file, settings.files) == {
        "user1": Wishes(daily_cap=5),
        "user2": Wishes(opted_out=True),
    }
    assert [(a.user_id, a.status, a.invited_at) for a in Record(old_home).attempts()] == [
        ("user1", Status.SENT, day(10.5)),
        ("user2", Status.FAILED, day(10.5)),
        ("user3", Status.UNCERTAIN, day(10.5)),
    ]
    assert Record(old_home).draws() == {"q10": False}
    assert [entry.post for entry in Journal(old_home).missing_from(3)] == [answer(11, to=10)]


def test_it_takes_new_posts_remembers_what_was_deleted_and_routes(old_home, tmp_path):
    older = export(tmp_path / "older", question(2), question(3), answer(3, to=2), question(4))
    ingest(old_home, [older])
    posts = stored(old_home)
    assert set(posts) == {"q1", "a1", "q2", "a2", "q10", "q4", "a11"}
    assert (posts["q2"]["category"], posts["q2"]["closed"]) == ("Malt & Grain", True)

    assert build_tables(old_home).summary["answers"]["row_count"] == 3
    update_router(old_home)
    named = Router.load(old_home).route(question(12), k=3)
    assert {person.user_id for person in named} == {"user1", "user11"}  # user2 has opted out.
