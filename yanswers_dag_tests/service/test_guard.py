import socket

import pytest
from click.testing import CliRunner

from yanswers_dag.cli import main
from yanswers_dag.invitations.record import Record
from yanswers_dag.service.guard import session_cookie
from yanswers_dag_tests.service.serving import TOKEN

PATHS = "/ /ask?title=hops /topics /person?id=u1 /load /report /health /waiting /experts /people/u1"
DISMISS = {"action": "dismiss", "question_id": "w4"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_other_sites_pages_cannot_use_the_service(service, headers, status):
    assert service.post("/route", {"title": "hops"}, headers=headers).status_code == status


@pytest.mark.parametrize("token", [None, "wrong", TOKEN[:-1], "é"])
def test_with_a_token_set_no_data_moves_without_it(guarded, token):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    assert guarded.post("/route", {"title": "hops"}, headers=headers).status_code == 401
    assert guarded.post("/posts", {}, headers=headers).status_code == 401
    assert guarded.post("/similar", {"title": "hops"}, headers=headers).status_code == 401
    assert guarded.post("/act", data=DISMISS, headers=headers).status_code == 401
    for path in PATHS.split():
        for accept in "*/*", "text/html":
            reply = guarded.get(path, headers=headers | {"Accept": accept})
            assert reply.status_code == 401 and "member" not in reply.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_pages_cannot_act_even_for_someone_signed_in(service, guarded, headers):
    cookies = dict([session_cookie(TOKEN)])
    assert guarded.get("/waiting", cookies=cookies).status_code == 200
    for running in service, guarded:
        assert (
            running.post("/act", data=DISMISS, headers=headers, cookies=cookies).status_code == 403
        )
        assert "w4" not in Record(running.home).dismissed()


@pytest.mark.parametrize(
    "back", ["//elsewhere.example", "https://elsewhere.example", "\\x", "a?\n"]
)
def test_a_form_never_leads_to_another_site(guarded, back):
    reply = guarded.post("/sign-in", data={"token": TOKEN, "back": back}, allow_redirects=False)
    assert (reply.status_code, reply.headers["Location"]) == (303, "./")
    assert TOKEN not in reply.headers["Set-Cookie"] and "HttpOnly" in reply.headers["Set-Cookie"]


def test_the_token_opens_it_under_any_name(guarded):
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "router.example"}
    assert guarded.post("/route", {"title": "hops"}, headers=headers).status_code == 200
    assert "HTTPBearer" in guarded.get("/openapi.json").json()["components"]["securitySchemes"]


def serve(home, *options, token=""):
    arguments = ["serve", "--home", str(home.path), *options]
    result = CliRunner().invoke(main, arguments, env={"YANSWERS_TOKEN": token})
    assert result.exit_code == 1
    return result.stderr


def test_any_address_but_loopback_needs_a_good_token(home):
    # The home is empty, so nothing could listen even if the token were not checked.
    assert "needs a token" in serve(home, "--host", "0.0.0.0")
    assert "at least 16" in serve(home, "--host", "0.0.0.0", token="short")


def test_an_empty_home_says_what_to_run(home):
    assert "yanswers run" in serve(home, "--port", "0")


def test_a_port_in_use_is_one_message(service):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in serve(service.home, "--port", str(taken.getsockname()[1]))
