"""Real responses, played back on loopback."""

import json
from datetime import UTC, datetime

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.discourse.models import TopicJson, thread_of_topic
from yanswers_dag.sources.sites.site import WHOLE_SITE
from yanswers_dag.sources.sites.sites import open_site
from yanswers_dag.sources.thread_batch import batch_of
from yanswers_dag_tests.sources.sites.fakes.crawling import public_tables, run
from yanswers_dag_tests.sources.sites.fakes.discourse import NOT_FOUND
from yanswers_dag_tests.sources.sites.fakes.server import Reply


@pytest.fixture
def recorded(shared):
    def load(name, status=200):
        path = shared / "recorded" / f"{name}.json"
        return Reply(json.loads(path.read_text(encoding="utf-8")), status)

    return load


def playing(fake, *replies):
    fake.reply_first(*replies)
    return open_site(fake.source, CrawlSettings(requests_per_second=5000, **fake.settings))


def test_discourse_categories_and_lists(discourse, recorded):
    names = ["categories", "category_latest_topics", "latest_topics_response"]
    categories, *lists = (recorded(f"discourse/{name}") for name in names)
    site = playing(discourse, categories, NOT_FOUND, *lists)  # No Uncategorized.
    categories = site.categories()
    assert [category.name for category in categories] == ["test1", "test2", "test3"]
    page = site.page(categories[1], None, 0)
    assert [(t.id, t.pinned) for t in page.threads] == [("5", True), ("4", False)]
    assert int(page.threads[1].active_at) == datetime(2014, 4, 16, 18, 31, 37, 0, UTC).timestamp()
    assert [t.id for t in site.page(WHOLE_SITE, None, 0).threads] == ["13", "12", "8"]


def test_a_discourse_topic_with_a_moderators_notice_and_zone_offsets(discourse, recorded):
    thread = playing(discourse, recorded("discourse/topic")).read(["57"])["57"]
    assert thread.question.asked_at == datetime(2013, 2, 4, 20, 26, 26, 278_000, UTC)
    assert [(a.answer_id, a.user_id) for a in thread.answers] == [("86", "23"), ("226", "50")]


def test_further_discourse_posts_and_the_systems_own(discourse, recorded):
    topic, more = recorded("discourse/topic_response"), recorded("discourse/topic_posts")
    latest = recorded("discourse/posts_latest").body["latest_posts"]
    by_system = next(post for post in latest if post["username"] == "system")
    more.body["post_stream"]["posts"].append(by_system | {"post_number": 3})
    topic.body["post_stream"]["stream"] += [123456, by_system["id"]]
    thread = playing(discourse, topic, more).read(["13"])["13"]
    assert [answer.user_id for answer in thread.answers] == ["123"]
    assert thread.skipped.total() == 1


def test_suspended_and_anonymised_accounts_and_a_topic_by_the_system(shared):
    files = sorted((shared / "inputs" / "discourse-suspended-and-system").glob("*/*.json"))
    topics = [TopicJson.model_validate_json(file.read_bytes()) for file in files]
    batch = batch_of(map(thread_of_topic, topics), html=True)
    assert batch.questions["asker_id"].is_null().to_list() == [False, True, False]
    assert batch.answers.height == 5
    statuses = dict(batch.people.select("user_id", "status").rows())
    assert [statuses[i] for i in ("11", "12", "14")] == ["suspended", "active", "deleted"]


def test_stack_exchange_questions(home, stackexchange, recorded):
    pages = [recorded("stackexchange/questions")]
    items = pages[0].body["items"]

    def play(request):
        if request.get("filter") == "total":
            return None
        return pages.pop() if pages else recorded("stackexchange/empty")

    stackexchange.interfere = play
    run(home, stackexchange)
    questions = public_tables(home)[0]
    assert questions.height == 30
    assert questions["closed"].sum() == sum("closed_date" in item for item in items) > 0
    assert any("&#39;" in item["title"] or "&quot;" in item["title"] for item in items)
    assert not questions["title"].str.contains("&#39;|&quot;").any()
    assert questions.filter(question_id="19599495")["category"].item() == "php"


def test_stack_exchange_answers(stackexchange, recorded):
    questions = recorded("stackexchange/questions")
    questions.body["items"] = [questions.body["items"][0] | {"question_id": 19401289}]
    site = playing(stackexchange, questions, recorded("stackexchange/question_answers"))
    thread = site.read(["19401289"])["19401289"]
    answers = [(answer.answer_id, answer.user_id, answer.accepted) for answer in thread.answers]
    assert answers == [("19405900", "1143732", False), ("19401432", "831197", True)]


def test_a_stack_exchange_error(stackexchange, recorded):
    site = playing(stackexchange, recorded("stackexchange/error_no_method", 400))
    with pytest.raises(YanswersError, match="no method found"):
        site.page(WHOLE_SITE, None, 0)
