import logging
import time
import traceback
from contextlib import closing

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.errors import CrawlStopped, RequestFailed, Unreachable
from yanswers_dag.sources.sites.http import ATTEMPTS, Http, raise_for_status, web_address
from yanswers_dag_tests.sources.sites.fakes import discourse as fake_discourse
from yanswers_dag_tests.sources.sites.fakes import github as fake_github
from yanswers_dag_tests.sources.sites.fakes import stackexchange as fake_stackexchange
from yanswers_dag_tests.sources.sites.fakes.crawling import run
from yanswers_dag_tests.sources.sites.fakes.server import HANG_UP, Reply

KEYS = {
    "DISCOURSE_API_KEY": fake_discourse.KEY,
    "STACKEXCHANGE_KEY": fake_stackexchange.KEY,
    "GITHUB_TOKEN": fake_github.KEY,
}


@pytest.fixture
def keys(monkeypatch):
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)


def get(site, requests_per_second=5000, times=1, **settings):
    with closing(Http(site.url, CrawlSettings(**settings), requests_per_second)) as http:
        for _ in range(times):
            http.fetch("GET", "/forum/latest.json", raise_for_status)


def test_requests_are_named_and_spaced(discourse):
    start = time.monotonic()
    get(discourse, requests_per_second=20, times=4)
    assert discourse.requests[-1].at - start >= 3 / 20
    assert discourse.requests[0].headers["User-Agent"].startswith("yanswers/")


def test_a_short_retry_after_is_waited_out(discourse, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setattr(time, "monotonic", lambda: sum(waits))
    discourse.reply_first(Reply("Slow down", 429, {"Retry-After": 1}))
    get(discourse)
    assert (sum(waits), len(discourse.requests)) == (1, 2)


@pytest.mark.parametrize("retry_after", [3600, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_stops_the_crawl(discourse, retry_after):
    discourse.reply_first(Reply("Maintenance", 503, {"Retry-After": retry_after}))
    with pytest.raises(CrawlStopped, match="no more requests for"):
        get(discourse)
    assert len(discourse.requests) == 1


@pytest.mark.parametrize(("status", "attempts"), [(500, ATTEMPTS), (422, 1)])
def test_only_passing_faults_are_retried_and_not_for_ever(discourse, status, attempts):
    discourse.interfere = lambda _: Reply("", status)
    with pytest.raises(RequestFailed, match=str(status)):
        get(discourse)
    assert len(discourse.requests) == attempts


def test_a_request_that_hangs_times_out(discourse):
    discourse.interfere = lambda _: time.sleep(0.5)
    with pytest.raises(RequestFailed, match="timed out"):
        get(discourse, timeout_seconds=0.02)


def test_a_write_is_sent_once_and_says_whether_it_may_have_arrived(discourse):
    http = Http(discourse.url, CrawlSettings(), 5000)
    discourse.reply_first(HANG_UP)
    with pytest.raises(Unreachable) as hung_up:
        http.send_once("POST", "/posts.json")
    discourse.close()
    with pytest.raises(Unreachable, match="refused") as refused:
        http.send_once("POST", "/posts.json")
    assert (hung_up.value.maybe_sent, refused.value.maybe_sent) == (True, False)
    assert len(discourse.requests) == 1


def test_a_redirect_to_another_host_is_not_followed(home, site, community, keys):
    with closing(type(site)(community)) as other:
        site.interfere = lambda _: Reply("", 307, {"Location": f"{other.url}/collect"})
        with pytest.raises(YanswersError, match=f"redirects to {other.url},"):
            run(home, site)
    assert other.requests == []


def test_a_redirect_within_the_site_is_followed(discourse):
    discourse.reply_first(Reply("", 301, {"Location": "/forum/categories.json"}))
    get(discourse)
    assert discourse.requests[1].path == "/forum/categories.json"


def test_keys_reach_their_own_site_and_no_log_error_or_file(home, site, community, keys, caplog):
    caplog.set_level(logging.DEBUG)
    community.grow(6)
    run(home, site)
    assert sum(key in repr(site.requests) for key in KEYS.values()) == 1

    said = {"error_id": 400, "error_message": str(KEYS), "message": str(KEYS)}
    errors = []
    for fault in (Reply(said, 401), Reply("", 500), HANG_UP):
        site.interfere = lambda _, fault=fault: fault
        try:
            errors.append(repr(run(home, site).failures.popitem()))
        except YanswersError as error:
            while error:
                errors += traceback.format_exception(error)
                error = error.__context__
    files = [path.read_bytes() for path in home.path.rglob("*") if path.is_file()]
    assert "HTTP/1.1" in caplog.text
    own_key = next(key for key in KEYS.values() if key in repr(site.requests))
    for text in (caplog.text, "".join(errors), repr(files)):
        assert own_key not in text
        assert "secret%28" not in text


def test_a_key_is_not_sent_in_the_clear():
    with pytest.raises(YanswersError, match="https://"):
        Http("http://forum.example", CrawlSettings(), 1, headers={"Api-Key": "k"})


def test_a_key_that_cannot_be_a_header_is_refused_unquoted(home, discourse, monkeypatch):
    monkeypatch.setenv("DISCOURSE_API_KEY", "half\nsecret")
    with pytest.raises(YanswersError, match="DISCOURSE_API_KEY holds") as refusal:
        run(home, discourse)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "ftp://forum.example",
        "https://",
        "https://not a url",
        "https://a:secret@forum.example",
        "http://a:b",
    ],
)
def test_a_bad_address_is_refused(url):
    with pytest.raises(YanswersError) as refusal:
        web_address(url)
    assert "secret" not in str(refusal.value)


def test_an_address_has_one_spelling():
    assert web_address("HTTPS://Forum.Example/Help/?api_key=1") == "https://forum.example/Help"
