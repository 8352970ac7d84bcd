"""A crawl carries on from what was saved of the same site."""

import requests

from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag_tests.sources.files.reading import write
from yanswers_dag_tests.sources.sites.fakes.crawling import run, stored_posts


def test_a_crawl_of_a_forum_carries_on_from_its_saved_topics(home, discourse, community, tmp_path):
    threads = community.grow(6)
    for thread in threads:
        community.answer(thread, accepted=True)
    pages = {"categories.json": "?include_subcategories=true"}
    pages |= {f"t/{thread.id}.json": "" for thread in threads}
    for path, query in pages.items():
        address = f"{discourse.source.removeprefix('discourse:')}/{path}{query}"
        saved = requests.get(address, headers={"Accept": "application/json"}, timeout=30)
        write(tmp_path / "saved" / path, saved.content)
    ingest(home, [str(tmp_path / "saved")])
    run(crawled := Home(tmp_path / "crawled"), discourse)
    assert stored_posts(home) == stored_posts(crawled)

    community.answer(threads[0])
    merged = run(home, discourse).merged
    assert (merged.new_questions, merged.new_answers) == (0, 1)
