import re
from datetime import UTC, datetime

import pytest

from yanswers_dag.raw.journal import Journal
from yanswers_dag.service.guard import MAX_REQUEST_BYTES
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.service.serving import thread

JSON = {"Content-Type": "application/json"}
TITLE = "Which hops suit an IPA?"


@pytest.mark.parametrize(("table", "id_"), [("questions", "question_id"), ("answers", "answer_id")])
def test_the_id_of_a_different_stored_post_is_refused(service, table, id_):
    taken = getattr(RawCrawl(service.home), table)().head(1).collect()[id_].item()
    posts = thread("intruder")
    posts[table].append(posts[table][0] | {id_: taken})
    before = Journal(service.home).missing_from(0)
    reply = service.post("/posts", posts)
    assert reply.status_code == 409
    assert f"{id_} {taken!r}" in reply.json()["detail"]
    assert Journal(service.home).missing_from(0) == before


def test_a_posted_id_is_refused_for_a_different_question(service):
    (first,) = thread("first")["questions"]
    other = first | {"asked_at": "2024-05-01T09:00Z", "title": "Something else"}
    assert service.post("/posts", {"questions": [first, other]}).status_code == 409
    assert service.post("/posts", {"questions": [first]}).status_code == 200
    assert service.post("/posts", {"questions": [other]}).status_code == 409


def test_a_restricted_question_that_is_posted_again_stays_restricted(service):
    posts = thread("layoffs", user_id="boss")
    (question,) = posts["questions"]
    again = {"questions": [question.copy()]}
    question["restricted"] = True
    for request in posts, again:
        assert service.post("/posts", request).status_code == 200
        reply = service.post("/route", {"title": "layoffs", "tags": ["layoffs"], "k": 1000}).json()
        (boss,) = (person for person in reply["suggestions"] if person["user_id"] == "boss")
        assert "layoffs" not in str(boss["reasons"])


def test_a_stored_post_can_be_edited(service):
    stored = RawCrawl(service.home).questions().head(1).collect().row(0, named=True)
    edit = {"question_id": stored["question_id"], "asked_at": stored["asked_at"].isoformat()}
    assert service.post("/posts", {"questions": [edit | {"title": "Edited"}]}).status_code == 200


def test_a_route_names_people_with_their_chances_and_reasons(service):
    people = service.post("/route", {"title": TITLE}).json()["suggestions"]
    chances = [person["probability"] for person in people]
    assert len(people) == 5
    assert chances == sorted(chances, reverse=True)
    assert all(1 <= len(person["reasons"]) <= 3 for person in people)


def test_a_route_can_spare_the_core(service):
    usual, spared = (
        service.post("/route", {"title": TITLE, "k": 50, "spare_core": spare}).json()["suggestions"]
        for spare in (False, True)
    )
    assert spared and {each["user_id"] for each in usual} - {each["user_id"] for each in spared}


def test_the_options_of_a_route(service):
    best = service.people(title=TITLE, body="Bitter.", category="hops", tags=["ipa"], k=2)
    assert len(best) == 2
    assert best[0] not in service.people(title=TITLE, asker=best[0], k=100)
    by_cluster = service.post("/route", {"title": TITLE, "method": "cascade"}).json()["suggestions"]
    assert "cluster" in by_cluster[0]["reasons"][0]
    assert len(service.people(title=TITLE, chance=0.01)) == 1


def test_posts_are_on_disk_and_count_in_the_next_route(service):
    assert "kveik" not in service.people(title="kveik", tags=["kveik"], k=1000)
    assert service.post("/posts", thread("kveik")).json() == {"questions": 1, "answers": 1}
    assert "kveik" in service.people(title="kveik", tags=["kveik"], k=1000)
    assert Journal(service.home).pending()[-1].post.answer_id == "a-kveik"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"question_id": "nowhere"}, "question nowhere, which is unknown"),
        ({"answered_at": "2999-01-01T00:00"}, "answers.0.answered_at: is in the future"),
        ({"answered_at": "0001-01-01T00:00+05:00"}, "answers.0.answered_at: is before"),
        ({"answered_at": "03/04/2021"}, "answers.0.answered_at"),
        ({"answer_id": " "}, "answers.0.answer_id"),
        ({"user_name": "\ud800"}, "answers.0.user_name"),
    ],
)
def test_one_bad_post_stores_none(service, answer, message):
    before = Journal(service.home).missing_from(0)
    response = service.post("/posts", thread("bad", **answer))
    assert response.status_code == 422
    assert message in response.json()["detail"]
    assert Journal(service.home).missing_from(0) == before


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 422, "request"),
        (b"{", 422, "not JSON"),
        (b"[]", 422, "request"),
        (b"{}", 422, "title: Field required"),
        (b'{"title": "a", "tag": "b"}', 422, "tag: Extra inputs"),
        (b'{"title": "  "}', 422, "The title is blank"),
        (b'{"title": "a", "k": 0}', 422, "k: "),
        (b'{"title": "a", "chance": NaN}', 422, "chance: "),
        (b'{"title": "a", "k": 1, "chance": 0.5}', 422, "not both"),
        (b'{"title": "a", "chance": 0.999999}', 422, "chance"),
        (b'{"title": "a", "method": "guess"}', 422, "'ranker' or 'cascade'"),
        (b'{"title": "a", "\\ud800": 1}', 422, "unicode"),
        (b'{"title": "\xff"}', 400, "parsing"),
        pytest.param(b"[" * 100_000, 400, "parsing", id="deep"),
        pytest.param(b" " * (MAX_REQUEST_BYTES + 1), 413, "4,000,000 bytes", id="large"),
    ],
)
def test_a_bad_request_gets_a_clear_refusal(service, body, status, message):
    response = service.post("/route", data=body, headers=JSON)
    assert response.status_code == status
    assert message in response.json()["detail"]


def test_a_body_of_no_stated_length_has_the_same_limit(service):
    chunks = (b" " * 100_000 for _ in range(MAX_REQUEST_BYTES // 100_000 + 1))
    assert service.post("/posts", data=chunks, headers=JSON).status_code == 413


def test_health_gives_the_age_of_the_model_and_the_data(service):
    health = service.get("/health").json()
    assert health["status"] == "ok"
    for age, since in [
        ("model_age_seconds", "model_fitted_at"),
        ("data_age_seconds", "data_ends_at"),
    ]:
        expected = datetime.now(UTC) - datetime.fromisoformat(health[since])
        assert health[age] == pytest.approx(expected.total_seconds(), abs=60)


def test_a_route_says_which_labels_it_does_not_know(service):
    request = {"title": " ", "tags": ["hops", "hopz"], "category": "nowhere"}
    notes = " ".join(service.post("/route", request).json()["notes"])
    assert all(word in notes for word in ("“hopz”", "“nowhere”", "blank")) and "“hops”" not in notes


def test_the_desks_answers_are_endpoints_too(service):
    threads = service.post("/similar", {"title": "Dry hopping a stout", "k": 2}).json()["threads"]
    assert [("dry hopping" in each["title"]) for each in threads] == [True, True]
    (expert,) = service.get("/experts", params={"topic": "dry hopping", "k": 1}).json()["experts"]
    person = service.get(f"/people/{expert['name']}").json()
    assert person["user_id"] == expert["user_id"]
    assert person["subjects"]["dry-hopping"] == expert["answers"]
    assert service.get("/people/no/body").status_code == 404
    waiting = {each["question_id"] for each in service.get("/waiting").json()["threads"]}
    assert "w1" in waiting and "s" not in waiting


def test_the_docs_example_of_posts_is_taken(service):
    (example,) = service.get("/openapi.json").json()["components"]["schemas"]["PostsRequest"][
        "examples"
    ]
    assert service.post("/posts", example).json() == {"questions": 1, "answers": 1}


def test_nobody_is_named_while_people_csv_cannot_be_read(service):
    service.home.people_file.write_text("user_id,opted_out\nu1,ann@secret.example")
    try:
        replies = [service.post("/route", {"title": TITLE}), service.get("/")]
    finally:
        service.home.people_file.unlink()
    for reply in replies:
        assert reply.status_code == 503 and "people.csv" in reply.text
        assert "secret" not in reply.text


@pytest.mark.parametrize(
    "fields", [{"tags": ["Nowhere"], "asker": 7, "k": "3"}, {"k": 0}, {"title": " "}, {"more": 1}]
)
def test_a_route_gets_one_reply_by_the_shortcut_and_by_the_endpoint(service, fields):
    replies = [
        service.post("/route", {"title": TITLE} | fields, headers={"Content-Type": kind})
        for kind in ("application/json", "application/json; charset=utf-8")
    ]
    # The clock moves the time, and the chances with it.
    moving = r'(?<="as_of":)"[^"]*"|(?<="probability":)[^,]*'
    quick, full = (
        (one.status_code, one.headers["Content-Type"], re.sub(moving, "", one.text))
        for one in replies
    )
    assert quick == full
