import json

from click.testing import CliRunner

from yanswers_dag.cli import main

QUESTIONS = "question_id,asked_at,category\n1,03/04/2021,a\n2,05/04/2021,b\n2,05/04/2021,b\n3,,b\n"
ANSWERS = "answer_id,question_id,user_id,answered_at\n1,1,7,2021-04-06\n2,9,8,2021-04-07\n"


def check(home, *arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments), "--home", str(home.path)])


def test_counts_with_the_settings_of_the_home_and_writes_nothing(home, tmp_path):
    (tmp_path / "questions.csv").write_text(QUESTIONS)
    (tmp_path / "answers.csv").write_text(ANSWERS)
    refused = check(home, tmp_path, "--json")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "date_order" in refused.stderr and "Traceback" not in refused.stderr
    assert not home.path.exists()

    home.path.mkdir()
    home.settings_file.write_text('[files]\ndate_order = "day-first"')
    facts = json.loads(check(home, tmp_path, "--json").stdout)
    assert sorted(facts.pop("skipped").values()) == [1, 1, 1]
    assert facts == {
        "questions": 2,
        "answers": 1,
        "accepted": 0,
        "askers": 0,
        "answerers": 1,
        "categories": 2,
        "first_post": "2021-04-03T00:00:00Z",
        "last_post": "2021-04-06T00:00:00Z",
    }
    assert "1  repeat of an id" in check(home, tmp_path).stdout
    (tmp_path / "questions.csv").unlink()
    assert json.loads(check(home, tmp_path / "answers.csv", "--json").stdout)["answers"] == 2
    assert list(home.path.iterdir()) == [home.settings_file]


def test_the_demo_says_that_it_is_made_up(home):
    assert check(home, "demo").stdout.split()[:5] == ["Made", "up", "yes", "Questions", "3,000"]
