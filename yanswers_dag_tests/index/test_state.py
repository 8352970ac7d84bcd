from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.embeddings.space import all_places
from yanswers_dag.embeddings.space_fitting import fit_space
from yanswers_dag.features.examples import examples_of
from yanswers_dag.index.containers import Index, before, count_before
from yanswers_dag.index.query import Query
from yanswers_dag.index.state import PostIndex
from yanswers_dag.index.tokenised import Tokenised, seconds
from yanswers_dag_tests.communities import (
    answer,
    at,
    communities,
    describer_of,
    known_before,
    question,
    row_of,
    state_from,
)


def described(state, question_id):
    """The candidates' keys and features, which do not depend on how rows are numbered."""
    query, describer = Query.of_stored(state, row_of(state, question_id)), describer_of(state)
    description = describer.describe(query, *describer.shortlist(query))
    return state.person_index.keys.store[description.people], description.features


def assert_alike(one, other, questions):
    for each in questions:
        (people, features), (other_people, other_features) = (
            described(state, each.question_id) for state in (one, other)
        )
        np.testing.assert_array_equal(people, other_people)
        np.testing.assert_array_equal(features, other_features)
        assert np.isfinite(features).all()


def observed(state, posts):
    for post in posts:
        state.add(Tokenised.of(post))
    return state


@given(communities())
def test_removing_later_posts_changes_no_candidate_and_no_feature(community):
    questions, answers = community
    whole = state_from([*questions, *answers])
    for target in questions:
        assert_alike(whole, state_from(known_before(target, questions, answers)), [target])


@given(communities(), st.randoms())
def test_posts_observed_one_by_one_in_any_order_and_twice_give_the_loaded_state(community, random):
    questions, answers = community
    posts = [*random.sample(questions, len(questions)), *random.sample(answers, len(answers))]
    one_by_one = observed(PostIndex(), posts + random.sample(posts, 4))
    assert_alike(one_by_one, state_from(posts), questions)


@given(communities())
def test_an_edit_leaves_nothing_of_the_earlier_version(community):
    questions, answers = community
    drafts = [
        replace(each, title="draft", tags=["z"], category="w", asker_id="bo") for each in questions
    ]
    drafts += [replace(each, user_id="ed", question_id="q0", accepted=True) for each in answers]
    edited = observed(state_from(drafts), [*questions, *answers])
    assert_alike(edited, state_from([*questions, *answers]), questions)


def test_a_saved_state_takes_new_posts_without_changing_its_files(tmp_path):
    old = [question("1", 0, "ann", title="hops"), answer("a", "1", 1, "bo")]
    new = [answer("b", "1", 2, "cy"), question("2", 3, "di", title="hops")]
    state_from(old).save(tmp_path / "state")
    assert_alike(observed(PostIndex.load(tmp_path / "state"), new), state_from(old + new), new[1:])
    assert PostIndex.load(tmp_path / "state").answers.size == 1


@given(communities())
def test_examples_up_to_a_moment_ignore_what_follows_it(community):
    questions, answers = community
    cut = question("cut", 84, None)
    with_future = examples_of(state_from([*questions, *answers]), until=seconds(at(84)))
    without = examples_of(state_from(known_before(cut, questions, answers)))
    np.testing.assert_equal(vars(with_future), vars(without))


@given(st.lists(st.lists(st.integers(0, 60), max_size=40), max_size=6))
def test_the_index_numbers_keys_as_a_dictionary_would(batches):
    index, expected = Index(), {0: -1}
    for keys in batches:
        rows = [expected.setdefault(key, len(expected) - 1) for key in keys]
        assert index.add(np.array(keys, np.uint64)).tolist() == rows
    assert index.find(np.arange(61, dtype=np.uint64)).tolist() == [
        expected.get(key, -1) for key in range(61)
    ]


@given(communities(), st.integers(-1, 150))
def test_many_lists_are_counted_as_each_would_be(community, hours):
    state = state_from([*community[0], *community[1]])
    lists, table, moment = state.answers_by.arrays, state.answers.store, seconds(at(hours))
    owners = np.arange(-1, state.people.size, dtype=np.int32)
    expected = [int((table["at"][state.answers_by[owner]] < moment).sum()) for owner in owners]
    assert count_before(lists, owners, table, moment).tolist() == expected
    assert [len(before(lists, owner, table, moment)) for owner in owners] == expected


def test_the_term_space_learns_only_from_before_its_moment_and_groups_by_answerer():
    words = {"brewer": ["hops", "malt", "yeast"], "baker": ["flour", "oven", "crust"]}
    posts = []
    for i in range(300):
        person = list(words)[i % 2]
        posts += [
            question(str(i), i, None, title=words[person][i % 3]),
            answer(f"a{i}", str(i), i + 0.5, person),
        ]
    state = state_from(posts)
    space = fit_space(state, seconds(at(200)))
    np.testing.assert_equal(vars(space), vars(fit_space(state_from(posts[:400]))))
    hops, oven, yeast = all_places(state, space).table.rows[:3].astype(float)
    assert hops @ yeast > 0 > hops @ oven
