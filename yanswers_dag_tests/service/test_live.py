"""The service across rebuilds, a broken build and a crash."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from yanswers_dag import Router
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.raw.merge import merge
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.building import build, update_router
from yanswers_dag_tests.communities import answer, batch_of, publish, question
from yanswers_dag_tests.invitations.community import copy_community
from yanswers_dag_tests.service.serving import eventually, serving, thread

SECONDS_OF_LOAD = 2


def knows(service, name):
    return name in service.people(title=name, tags=[name], k=1000)


def test_routes_and_posts_go_on_across_rebuilds_and_no_post_is_lost(home):
    stop, numbers, posted = threading.Event(), itertools.count(), []

    def keep_routing():
        while not stop.is_set():
            assert len(service.people(title="Which hops suit an IPA?")) == 5

    def keep_posting():
        while not stop.is_set():
            name = f"topic{next(numbers)}"
            assert service.post("/posts", thread(name)).status_code == 200
            posted.append(name)
            assert knows(service, name)

    def rebuild():
        before = Router.latest_build_id(home)
        ingest(home)
        build(home, "ranker")
        update_router(home)
        latest = Router.latest_build_id(home)
        assert latest != before
        eventually(lambda: service.get("/health").json()["build"] == latest)

    with serving(copy_community(home)) as service, ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(work) for work in [keep_routing, keep_posting] * 2]
        try:
            eventually(lambda: posted)
            deadline = time.monotonic() + SECONDS_OF_LOAD
            while time.monotonic() < deadline:
                rebuild()
        finally:
            stop.set()
        for client in clients:
            client.result()
        assert all(knows(service, name) for name in posted)

    ingest(home)
    assert set(posted) <= set(RawCrawl(home).answers().collect()["user_id"])


def test_a_broken_build_and_a_crash_lose_nothing(home):
    with serving(copy_community(home)) as service:
        assert service.post("/posts", thread("kveik")).status_code == 200
        pointer = home.builds / "router" / "current.json"
        good = pointer.read_text()
        pointer.write_text("{")
        eventually(lambda: service.get("/health").json()["status"] == "stale")
        assert knows(service, "kveik")
        pointer.write_text(good)
        eventually(lambda: service.get("/health").json()["status"] == "ok")
        assert service.post("/posts", thread("saison")).status_code == 200
        service.process.kill()

    with serving(home) as restarted:
        assert knows(restarted, "kveik")
        assert knows(restarted, "saison")


def test_old_data_is_stale_for_a_live_site_and_not_for_an_archive(home):
    publish(home, batch_of([question("1", 0, "ann"), answer("a", "1", 1, "bo")]))
    with serving(home) as service:
        assert service.get("/health").json()["status"] == "ok"
        merge(home, [], remember="discourse:http://127.0.0.1:1")
        assert service.get("/health").json()["status"] == "stale"
