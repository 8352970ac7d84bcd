from yanswers_dag_tests.sources.files.reading import read, write


def test_placeholders_are_unknown_users_and_bots_give_no_answers(tmp_path):
    authors = ["[deleted],", "ghost,", "10137,ghost", "-1,", "tidy[bot],", "5,Greeter", "mira,"]
    authors += ["-4815162342,Hashed"]
    lines = [f"{n},1,2024-03-04,{author}" for n, author in enumerate(authors)]
    header = "answer_id,question_id,answered_at,user_id,user_name"
    write(tmp_path / "answers.csv", "\n".join([header, *lines]))
    write(tmp_path / "questions.csv", "question_id,asked_at,asker_id\n1,2024-03-03,tidy[bot]")
    found = read(tmp_path, bots=["greeter"])
    assert found.questions["asker_id"].to_list() == [None]
    assert found.answers["user_id"].to_list() == [None] * 4 + ["mira", "-4815162342"]
    assert found.answers["user_name"].drop_nulls().to_list() == ["Hashed"]
    assert found.skipped == {"written by a bot or the system": 2}
    assert dict(found.people.select("user_id", "status").rows()) == {
        **dict.fromkeys(["[deleted]", "ghost", "10137", "-1"], "deleted"),
        **dict.fromkeys(["tidy[bot]", "5"], "bot"),
    }
