import pytest
from playwright.sync_api import expect

from yanswers_dag_tests.service.serving import TOKEN, thread

PATIENTLY = {"timeout": 60_000}


@pytest.fixture
def complaints(page, service):
    """Console errors, and requests to anywhere but the service, which are stopped."""
    found = []
    page.on("console", lambda message: message.type == "error" and found.append(message.text))
    page.on("pageerror", lambda error: found.append(str(error)))
    page.route(
        lambda url: not url.startswith(service.url),
        lambda route: (found.append(route.request.url), route.abort()),
    )
    return found


def ask(page, title):
    page.get_by_label("Question").fill(title)
    page.get_by_role("button", name="Find people").click()


def test_a_person_types_a_question_and_sees_who_to_ask_and_why(page, service, complaints):
    title = "Which hops suit an IPA?"
    page.goto(service.url)
    with page.expect_response("**/route") as reply:
        ask(page, title)
    people = reply.value.json()["suggestions"]
    expect(page.locator(".name")).to_have_text([p["name"] for p in people], **PATIENTLY)
    assert len(people) == 5
    expect(page.locator("#people > li").first).to_contain_text(people[0]["reasons"][0])
    assert not complaints


def test_a_name_stays_text(page, service, complaints):
    name = "<img src=x onerror=alert(1)><b>Bo</b>"
    for number in range(20):
        service.post("/posts", thread(f"gruit {number}", user_id="bo", user_name=name))
    page.goto(service.url)
    ask(page, "gruit")
    expect(page.locator("#people")).to_contain_text(name, **PATIENTLY)
    assert page.locator("#people img, #people b").count() == 0
    assert not complaints


def test_the_page_asks_for_a_token_when_there_is_one(page, guarded):
    page.goto(guarded.url)
    ask(page, "hops")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator(".name")).to_have_count(5, **PATIENTLY)


def test_the_api_docs_need_no_outside_network(page, service, complaints):
    page.goto(f"{service.url}/docs")
    paths = page.locator(".opblock-summary-path")
    expect(paths).to_have_text(["/route", "/posts", "/health"], **PATIENTLY)
    assert not complaints
