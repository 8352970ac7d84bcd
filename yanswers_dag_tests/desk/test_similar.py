import json
from dataclasses import replace

import numpy as np
from click.testing import CliRunner
from hypothesis import given

from yanswers_dag.cli import main
from yanswers_dag.embeddings.space import TermSpace, embed_questions
from yanswers_dag.retrieval.similar import shortlist
from yanswers_dag_tests.communities import communities, index_of, known_before
from yanswers_dag_tests.desk.brewers import END, add_thread, asked


def found(router, title, **rest):
    return [thread.question_id for thread in router.similar(asked(title, **rest))]


def test_a_thread_comes_with_its_title_link_date_and_who_answered(router):
    add_thread(router, "g", "Gruit without yarrow", "bo", "asker", days_ago=300, url="/t/g")
    thread = router.similar(asked("Is yarrow needed in gruit?"))[0]
    assert (thread.question_id, thread.title, thread.url) == ("g", "Gruit without yarrow", "/t/g")
    assert ((END - thread.asked_at).days, thread.answers, thread.solved) == (300, 1, False)
    assert [person.user_id for person in thread.answered_by] == ["bo"]


def test_what_the_answers_say_and_point_to_counts(router):
    add_thread(router, "guide", "A guide to herbs", "bo", days_ago=9)
    add_thread(router, "right", "Gruit trouble", "bo", days_ago=3, says="It is the mugwort.")
    add_thread(router, "wrong", "Gruit trouble again", "bo", days_ago=3, says="It is the pan.")
    assert found(router, "Mugwort in gruit") == ["right", "wrong"]
    add_thread(router, "pointer", "Gruit and mugwort", "bo", says="See this.", links=["guide"])
    assert "guide" in found(router, "Mugwort in gruit")


def test_nothing_is_like_nonsense_and_nothing_like_itself(router):
    assert found(router, "asdf qwerty") == found(router, "how do I") == found(router, None) == []
    add_thread(router, "g", "Gruit without yarrow")
    assert found(router, "Gruit without yarrow") == ["g"]
    assert found(router, "Gruit without yarrow", id="g") == []
    assert router.similar(asked("Gruit without yarrow"), answered=True) == []


def test_a_restricted_thread_is_shown_only_inside_its_own_category(router):
    add_thread(router, "pay", "Salary review", "mod", category="staff", restricted=True)
    add_thread(router, "unflagged", "Salary bands", "mod", category="staff")
    add_thread(router, "open", "Salary of a brewer", "mod", links=["pay"])
    assert found(router, "Salary") == found(router, "Salary", category="staff") == ["open"]
    assert found(router, "Salary", category="board", restricted=True) == ["open"]
    assert len(found(router, "Salary", category="staff", restricted=True)) == 3


@given(communities())
def test_later_posts_change_nothing(community):
    questions, answers = community

    def features(posts, target):
        index = index_of(posts)
        rows, values = shortlist(
            embed_questions(index, TermSpace.empty(0)), target, target.asked_at
        )
        del values["same_title"]  # The first of several titles posted at one moment is arbitrary.
        table = np.column_stack(list(values.values())).round(6).tolist()
        return {index.catalogue[row][0]: line for row, line in zip(rows, table, strict=True)}

    target = replace(questions[-1], title="hops yeast stout")
    questions = [*questions[:-1], target]
    known = known_before(target, questions, answers)
    assert features([*questions, *answers], target) == features(known, target)


def test_the_command(brewers, router):
    def run(title, *more):
        return CliRunner().invoke(
            main, ["similar", "--home", brewers.path, "--title", title, *more]
        )

    threads = json.loads(run("Kveik for a stout?", "-k", "3", "--json").stdout)
    assert [each["question_id"] for each in threads] == found(router, "Kveik for a stout?")[:3]
    assert threads[0]["title"] in run("Kveik for a stout?").stdout
    assert "No question has the tag “hopz”" in run("Kveik", "--tag", "hopz").stderr
    assert "The title is blank" in run("  ").stderr
