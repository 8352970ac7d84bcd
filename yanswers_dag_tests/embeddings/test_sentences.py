"""The optional sentence embeddings, with a real model."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from yanswers_dag import Question, Router, YanswersError
from yanswers_dag.embeddings.encoder import Encoder
from yanswers_dag.embeddings.encoder_files import FILES, find_model
from yanswers_dag.embeddings.fetching import fetch_encoder
from yanswers_dag.home import Home
from yanswers_dag.raw.merge import merge
from yanswers_dag.store import builds
from yanswers_dag.tables import Batch
from yanswers_dag_tests.building import build, update_router
from yanswers_dag_tests.communities import answer, at, batch_of, publish, question

# Each field's last ten words are in no title, so only what they mean can tell who will answer.
FIELDS = {
    "vet": """dog cat horse rabbit hamster parrot goat sheep cow pig puppy kitten pony donkey ferret
        duck goose chicken turtle lizard snake frog deer fox wolf bear lion tiger zebra monkey otter
        badger squirrel camel llama pigeon owl eagle swan giraffe""",
    "cook": """soup stew bread pasta risotto salad sauce cake pie pizza curry omelette pancake
        sandwich noodles gravy custard pudding biscuit muffin waffle burger taco sushi dumpling
        lasagna porridge cheese butter yogurt jam vinegar mustard garlic onion carrot rice tofu
        cookie bagel""",
}
TITLES = {
    person: [f"{one} {other}" for one in words.split()[:20] for other in words.split()[20:30]]
    for person, words in FIELDS.items()
}
UNSEEN = {person: words.split()[30:] for person, words in FIELDS.items()}
END = 500


def threads(start, end):
    random = np.random.default_rng(start)
    for i in range(start, end):
        person = list(FIELDS)[random.integers(2)]
        yield question(str(i), i, f"asker{i % 7}", title=TITLES[person][i * 37 % 200])
        yield answer(f"a{i}", str(i), i + 0.5, person)


def choose(home, model):
    home.path.mkdir(exist_ok=True)
    home.settings_file.write_text(f"[ranker]\nembeddings = {json.dumps(str(model))}")


def right_first(home):
    router = Router.load(home)
    return np.mean(
        [
            router.route(question("new", END, None, title=word), k=1)[0].user_id == person
            for person, words in UNSEEN.items()
            for word in words
        ]
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory, sentence_model):
    home = Home(tmp_path_factory.mktemp("embedded"))
    choose(home, sentence_model)
    publish(home, batch_of(list(threads(0, 400))))
    return home


@pytest.fixture
def copy(built, home):
    shutil.copytree(built.path, home.path)
    return home


def test_words_never_seen_reach_the_right_person_until_the_setting_is_taken_out(copy):
    assert right_first(copy) >= 0.9
    copy.settings_file.unlink()
    update_router(copy)
    assert right_first(copy) >= 0.9  # The router keeps the encoder that it was fitted with.
    build(copy, "ranker")
    update_router(copy)
    assert right_first(copy) == 0.5


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_router_that_observed_posts_ranks_as_one_that_loaded_them(copy, rebuilt):
    observer, later = Router.load(copy), list(threads(400, 430))
    for post in later:
        observer.observe(post)
    if rebuilt:
        shutil.rmtree(copy.builds / "router")
    publish(copy, batch_of(later))
    new = question("new", END, "asker1", title="Is my spaniel ill?")
    assert observer.route(new) == Router.load(copy).route(new)


def test_only_new_text_is_encoded_and_a_deleted_question_is_forgotten(copy):
    edited = question("0", 0, "asker0", title="A title that was edited")
    merge(copy, [Batch.of([edited], deleted_question_ids=["1"], seen_at=at(END))])
    made = build(copy, "embeddings")
    assert made.summary["encoded"] == 1
    with np.load(made.path / "embeddings.npz") as saved:
        assert saved["embeddings"].shape == (399, 384)


def test_the_evaluation_follows_the_setting(copy):
    with_them = build(copy, "evaluation")
    copy.settings_file.unlink()
    assert build(copy, "evaluation").fingerprint != with_them.fingerprint
    assert with_them.summary["ranker_mrr"] > 0.95


@pytest.mark.parametrize("title", [None, "", "哪种啤酒花?", "\ud83d", "[SEP]", "long " * 100_000])
def test_any_text_is_routed(built, title):
    named = Router.load(built).route(Question(question_id="new", asked_at=at(END), title=title))
    assert {each.user_id for each in named} == set(FIELDS)
    assert all(0 < each.probability < 1 for each in named)


def test_a_tiny_community_takes_a_model_from_a_folder_of_its_home(built, home):
    choose(home, "my model")
    shutil.copytree(builds.current(built, "embeddings").path / "encoder", home.path / "my model")
    first = question("1", 0, "ann", title="hops")
    publish(home, batch_of([first, answer("a", "1", 1, "bo")]))
    shutil.rmtree(home.path / "my model")
    assert Router.load(home).route(replace(first, asked_at=at(2)))[0].user_id == "bo"


def test_a_model_that_cannot_be_used_is_refused_with_the_cause(home, sentence_model):
    (home.path / "model" / "onnx").mkdir(parents=True)
    with pytest.raises(YanswersError, match=r"lacks tokenizer\.json and onnx"):
        find_model(home, "model")
    for file in FILES:
        (home.path / "model" / file).write_text("not a model")
    with pytest.raises(YanswersError, match="model is not a sentence encoder"):
        fetch_encoder(find_model(home, "model"), home.builds)


@pytest.mark.parametrize("name", ["model", "./model", "../model", "/no/model", "models/typo"])
def test_a_mistyped_folder_is_not_looked_for_on_the_hub(home, name, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    choose(home, name)
    (home.path / "models").mkdir()
    with pytest.raises(YanswersError, match=r"yanswers\.toml: ranker\.embeddings") as refusal:
        find_model(home, name)
    assert f"no folder {home.path / name}. " in str(refusal.value)


def test_without_the_extra_the_error_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(YanswersError, match=r"pip install \S+\[embeddings\]"):
        Encoder(tmp_path)


def test_routing_needs_no_hub_and_leaves_no_telemetry(built, tmp_path):
    script = f"""
import sys
from yanswers_dag import Question, Router
router = Router.load({str(built.path)!r})
assert router.route(Question(question_id="9", asked_at=router.present(), title="hops"))
assert not {{"huggingface_hub", "dagster", "sklearn", "polars"}} & set(sys.modules)
"""
    unset = {"ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI"}
    env = {name: value for name, value in os.environ.items() if name not in unset}
    subprocess.run([sys.executable, "-c", script], check=True, env=env | {"HOME": str(tmp_path)})
    assert list(tmp_path.rglob("*onnxruntime*")) == []
