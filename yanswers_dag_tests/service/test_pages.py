"""The desk in a real browser."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from yanswers_dag.invitations.record import Record
from yanswers_dag_tests.invitations.community import WAITING
from yanswers_dag_tests.service.serving import TOKEN, thread

expect.set_options(timeout=60_000)
PAGES = ["", "ask?title=Dry+hopping", "topics", "topics?q=hops", "person?id=u1", "load"]
# Text that is too faint against the first background behind it, by the WCAG's ratio of 4.5.
FAINT_TEXT = """() => {
    const luminance = color => color.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
        .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
        .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
    const behind = element => (color => color === "rgba(0, 0, 0, 0)"
        ? behind(element.parentElement) : color)(getComputedStyle(element).backgroundColor);
    return [...document.querySelectorAll("body *")].filter(element => {
        const ratio = luminance(getComputedStyle(element).color) / luminance(behind(element));
        return element.innerText && Math.max(ratio, 1 / ratio) < 4.5;
    }).map(element => element.innerText);
}"""


@pytest.fixture
def visit(page, service):
    """Opens a page. The test fails on a console error, or a request to anywhere else."""
    complaints = []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.route(
        lambda url: not url.startswith(service.url),
        lambda route: (complaints.append(route.request.url), route.abort()),
    )
    yield lambda path: page.goto(f"{service.url}/{path}")
    assert not complaints


def card(page, question_id):
    return page.locator(".question", has=page.locator("h2", has_text=WAITING[question_id]))


def test_every_page_fits_a_phone_and_can_be_read_in_the_dark(page, visit):
    page.set_viewport_size({"width": 320, "height": 700})
    for path in PAGES:
        assert visit(path).ok
        assert "forum.example" in page.inner_text("header")
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        backgrounds = set()
        for scheme in "light", "dark":
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert page.evaluate(FAINT_TEXT) == [], (path, scheme)
        assert len(backgrounds) == 2


def test_a_waiting_question_has_help_and_leaves_when_dismissed_or_answered(page, visit, service):
    visit("")
    expect(card(page, "w3").locator("h2 a")).to_have_attribute("href", "https://forum.example/t/w3")
    expect(card(page, "w3")).to_contain_text("waiting 1 hour")
    expect(card(page, "w3").locator(".people .name")).to_have_count(3)
    expect(card(page, "w1").locator(".threads li").first).to_contain_text("hops")
    expect(page.locator("h2", has_text="Pay")).to_have_count(0)  # It is restricted.

    card(page, "w3").get_by_role("button", name="Invite").first.click()
    expect(page.get_by_role("alert")).to_contain_text("channel")
    card(page, "w3").get_by_role("button", name="Dismiss").click()
    expect(card(page, "w3")).to_have_count(0)
    assert Record(service.home).dismissed() == {"w3"}
    page.get_by_role("link", name="Dismissed 1").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_text("Nothing is dismissed")).to_be_visible()

    answer = {"answer_id": "x", "question_id": "w3", "user_id": "u1"}
    service.post("/posts", {"answers": [answer | {"answered_at": datetime.now(UTC).isoformat()}]})
    visit("")
    expect(card(page, "w1")).to_have_count(1)
    expect(card(page, "w3")).to_have_count(0)


def test_signing_in_inviting_and_seeing_what_it_did(page, guarded, team_channel):
    page.goto(f"{guarded.url}/?show=week")
    page.get_by_label("Token").fill(f"“{TOKEN}”")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("That token is wrong. It holds “")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    name = card(page, "w1").locator(".people .name").first.inner_text()
    assert page.url == f"{guarded.url}/?show=week"
    card(page, "w1").get_by_role("button", name="Invite").first.click()
    expect(page.locator(".notice.done")).to_have_text(f"Invited {name}.")
    (message,) = team_channel.received
    assert name in message.fields["message"] and WAITING["w1"] in message.fields["message"]
    expect(card(page, "w1").locator(".people").get_by_text(name, exact=True)).to_have_count(0)
    card(page, "w1").locator(".invited").get_by_role("link", name=name).click()
    expect(page.locator("#invitations")).to_contain_text(WAITING["w1"])
    page.get_by_role("link", name="Load").click()
    expect(page.locator("#outcomes dd")).to_have_text(["1", "0", "0"])


def test_asking_by_keyboard_gives_the_routers_people_and_similar_threads(page, visit, service):
    title = "Is dry hopping a waste?"
    visit("ask")
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type(title)
    page.keyboard.press("Enter")
    people = service.post("/route", {"title": title}).json()["suggestions"]
    expect(page.locator(".people .name")).to_have_text([each["name"] for each in people])
    expect(page.locator(".people li").first).to_contain_text(people[0]["reasons"][0])
    expect(page.locator(".threads li").first).to_contain_text("dry hopping")
    expect(page.get_by_text("assuming that somebody does")).to_be_visible()

    page.get_by_label("How many people").select_option("50%")
    page.get_by_text("Add details").click()
    page.get_by_label("Tags").fill("hopz")
    page.get_by_role("button", name="Find people").click()
    expect(page.get_by_text("No question has the tag “hopz”")).to_be_visible()
    enough = service.people(title=title, tags=["hopz"], chance=0.5)
    expect(page.locator(".people .name")).to_have_count(len(enough))
    visit("ask?title=+++")
    expect(page.get_by_role("alert")).to_contain_text("The title is blank")


def test_a_page_shows_that_it_is_busy(page, visit):
    visit("topics")
    expect(page.get_by_text("Working…")).to_be_hidden()
    page.evaluate("addEventListener('submit', event => event.preventDefault())")  # A slow reply.
    page.get_by_role("searchbox").fill("hops")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Working…")).to_be_visible()


def test_from_a_topic_to_an_expert_who_is_paused_and_opted_out(page, visit, service):
    visit("topics?q=asdf+qwerty")
    expect(page.locator(".empty")).to_contain_text("Nobody has answered")
    visit("topics")
    page.get_by_role("link", name="hops", exact=True).click()
    name = page.locator(".experts .name").first.inner_text()
    page.locator(".experts .name").first.click()
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#subjects")).to_contain_text("hops")
    expect(page.locator("#hours rect")).to_have_count(24)
    for button, state in ("Pause", "Paused until"), ("Opt out", "Opted out:"):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#invitations")).to_contain_text(state)
        for path in "/topics", "/topics?q=hops", "/ask?title=hops&size=20", "/load":
            assert f"<bdi>{name}</bdi>" not in service.get(path).text, path
        page.get_by_role("button", name="Resume").click()
        expect(page.locator(".notice.done")).to_contain_text("can be named")
        assert f"<bdi>{name}</bdi>" in service.get("/topics?q=hops").text


def test_users_text_stays_text(page, visit, service):
    markup = "<img src=x onerror=alert(1)><b>Bo</b>"
    posts = thread("gruit", user_id="a&b #", user_name=markup)
    question = posts["questions"][0] | {"title": f"gruit {markup}", "url": "javascript:alert(1)"}
    waits = question | {"question_id": '"><b>', "body": markup, "tags": [markup]}
    assert service.post("/posts", posts | {"questions": [question, waits]}).ok
    for path in "", "ask?title=gruit", "topics?q=gruit":
        visit(path)
        expect(page.locator("main")).to_contain_text(markup)
        assert page.locator("img, b:text-is('Bo'), [href^=javascript]").count() == 0
    page.locator(".experts .name").click()
    expect(page.locator("h1")).to_have_text(markup)


def test_the_api_docs_need_no_outside_network(page, visit):
    visit("docs")
    expect(page.locator(".opblock-summary-path").first).to_have_text("/route")
