from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.embeddings.space import embed_questions
from yanswers_dag.embeddings.space_fitting import fit_space
from yanswers_dag.features.examples import examples_of
from yanswers_dag.index.containers import HashIndex, before, count_before
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.tokenised import Tokenised, seconds
from yanswers_dag_tests.communities import (
    answer,
    at,
    communities,
    extractor_of,
    index_of,
    known_before,
    question,
    row_of,
)


def extracted(index, question_id):
    """The candidates' keys and features, which do not depend on how rows are numbered."""
    query, extractor = Query.of_stored(index, row_of(index, question_id)), extractor_of(index)
    extracted = extractor.extract(query)
    return index.person_rows.keys.store[extracted.people], extracted.features


def assert_alike(one, other, questions):
    for each in questions:
        (people, features), (other_people, other_features) = (
            extracted(index, each.question_id) for index in (one, other)
        )
        np.testing.assert_array_equal(people, other_people)
        np.testing.assert_array_equal(features, other_features)
        assert np.isfinite(features).all()


def observed(index, posts):
    for post in posts:
        index.add(Tokenised.of(post))
    return index


@given(communities())
def test_removing_later_posts_changes_no_candidate_and_no_feature(community):
    questions, answers = community
    whole = index_of([*questions, *answers])
    for target in questions:
        assert_alike(whole, index_of(known_before(target, questions, answers)), [target])


@given(communities(), st.randoms())
def test_posts_observed_one_by_one_in_any_order_and_twice_give_the_loaded_index(community, random):
    questions, answers = community
    posts = [*random.sample(questions, len(questions)), *random.sample(answers, len(answers))]
    one_by_one = observed(PostIndex(), posts + random.sample(posts, 4))
    assert_alike(one_by_one, index_of(posts), questions)


@given(communities())
def test_an_edit_leaves_nothing_of_the_earlier_version(community):
    questions, answers = community
    drafts = [
        replace(each, title="draft", tags=["z"], category="w", asker_id="bo") for each in questions
    ]
    drafts += [replace(each, user_id="ed", question_id="q0", accepted=True) for each in answers]
    edited = observed(index_of(drafts), [*questions, *answers])
    assert_alike(edited, index_of([*questions, *answers]), questions)


def test_a_saved_index_takes_new_posts_without_changing_its_files(tmp_path):
    old = [question("1", 0, "ann", title="hops"), answer("a", "1", 1, "bo")]
    new = [answer("b", "1", 2, "cy"), question("2", 3, "di", title="hops")]
    index_of(old).save(tmp_path / "index")
    assert_alike(observed(PostIndex.load(tmp_path / "index"), new), index_of(old + new), new[1:])
    assert PostIndex.load(tmp_path / "index").answers.size == 1


@given(communities())
def test_examples_up_to_a_moment_ignore_what_follows_it(community):
    questions, answers = community
    cut = question("cut", 84, None)

    def by_key(index, until):
        examples = examples_of(index, until)
        return vars(examples) | {
            "questions": index.question_rows.keys.store[examples.questions],
            "people": index.person_rows.keys.store[examples.people],
        }

    np.testing.assert_equal(
        by_key(index_of([*questions, *answers]), seconds(at(84))),
        by_key(index_of(known_before(cut, questions, answers)), np.inf),
    )


def test_an_answers_distinct_words_are_numbered_like_a_questions():
    asked = question("1", 0, "ann", title="Fermenting hops")
    replies = [
        answer("a", "1", 1, "bo", body="So: HOPS, hops. Fermented!"),
        answer("b", "1", 2, "cy", body="ferment it"),
    ]
    joined = PostIndex()
    joined.add(Tokenised.joined([Tokenised.of(post) for post in (asked, *replies)]))
    for index in index_of([asked, *replies]), joined:
        _, ferment, hops = index.terms.rows
        spans = index.answers.rows[["first_term", "terms"]].tolist()
        words = [index.answer_terms.rows[start:][:size].tolist() for start, size in spans]
        assert words == [[hops, ferment], [ferment]]


@given(st.lists(st.lists(st.integers(0, 60), max_size=40), max_size=6))
def test_the_index_numbers_keys_as_a_dictionary_would(batches):
    index, expected = HashIndex(), {0: -1}
    for keys in batches:
        rows = [expected.setdefault(key, len(expected) - 1) for key in keys]
        assert index.add(np.array(keys, np.uint64)).tolist() == rows
    assert index.find(np.arange(61, dtype=np.uint64)).tolist() == [
        expected.get(key, -1) for key in range(61)
    ]


@given(communities(), st.integers(-1, 150))
def test_many_lists_are_counted_as_each_would_be(community, hours):
    index = index_of([*community[0], *community[1]])
    lists, table, moment = index.answers_by.arrays, index.answers.store, seconds(at(hours))
    owners = np.arange(-1, index.people.size, dtype=np.int32)
    expected = [int((table["at"][index.answers_by[owner]] < moment).sum()) for owner in owners]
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
    index = index_of(posts)
    space = fit_space(index, seconds(at(200)))
    np.testing.assert_equal(vars(space), vars(fit_space(index_of(posts[:400]))))
    hops, oven, yeast = embed_questions(index, space).by_terms.rows[:3].astype(float)
    assert hops @ yeast > 0 > hops @ oven
