import gzip

import pytest

from yanswers_dag import YanswersError
from yanswers_dag_tests.sources.files.reading import read, rows, utc, write

NOON = int(utc(2009, 1, 5, 12).timestamp())
HOUR = 3600


def response(answers=""):
    return f"""<ResultSet xmlns="urn:yahoo:answers"><Question id="q1" type="Answered">
      <Subject>Is 1 &lt; 2?</Subject><Content>Asking.</Content><Date>2009-01-05 04:00:00</Date>
      <Timestamp>{NOON}</Timestamp><Link>http://answers.example/q1</Link>
      <Category id="39">Maths</Category><UserId>ua</UserId><UserNick>Ann</UserNick>
      <ChosenAnswer>Yes.</ChosenAnswer><ChosenAnswererId>ub</ChosenAnswererId>
      <ChosenAnswererNick>Ben</ChosenAnswererNick>
      <ChosenAnswerTimestamp>{NOON + 2 * HOUR}</ChosenAnswerTimestamp>
      <ChosenAnswerAwardTimestamp>{NOON + 9 * HOUR}</ChosenAnswerAwardTimestamp>
      <Answers>{answers}</Answers>
      <Comments><Comment><UserId>uz</UserId><Timestamp>{NOON}</Timestamp></Comment></Comments>
    </Question></ResultSet>"""


def answer(text, user, name, hours):
    return (
        f"<Answer><Content>{text}</Content><Best/><UserId>{user}</UserId><UserNick>{name}"
        f"</UserNick><Timestamp>{NOON + hours * HOUR}</Timestamp></Answer>"
    )


def test_a_whole_thread_and_a_listing_agree_on_the_chosen_answer(tmp_path):
    answers = answer("No.", "ub", "Ben", 1) + answer("Yes.", "ub", "Ben", 2)
    thread = read(write(tmp_path / "thread.xml", response(answers)))
    assert thread.questions.drop("tags", "closed", "restricted", "pinned").rows() == [
        (
            "q1",
            utc(2009, 1, 5, 12),
            "ua",
            "Maths",
            "Is 1 < 2?",
            "Asking.",
            "Ann",
            "http://answers.example/q1",
        )
    ]
    assert thread.answers.drop("answer_id", "links").rows() == [
        ("q1", "ub", utc(2009, 1, 5, 13), False, None, "No.", "Ben"),
        ("q1", "ub", utc(2009, 1, 5, 14), True, utc(2009, 1, 5, 21), "Yes.", "Ben"),
    ]
    listing = read(write(tmp_path / "listing.xml", response()))
    assert listing.answers.rows() == thread.answers.rows()[1:]


def test_a_saved_error_is_counted_and_alone_is_refused(tmp_path):
    error = '<Error xmlns="urn:yahoo:api"><Message>limit exceeded</Message></Error>'
    with pytest.raises(YanswersError, match="an error response"):
        read(write(tmp_path / "1.xml", error))
    write(tmp_path / "2.xml", response())
    found = read(tmp_path)
    assert (len(found.questions), found.skipped.total()) == (1, 1)


def test_the_recorded_response(shared):
    found = read(shared / "recorded/yahoo/question_search.xml")
    assert found.questions["asked_at"][0] == utc(2008, 2, 18, 4, 29, 24)
    assert found.questions["closed"].to_list() == [True, False]
    assert found.answers.select("accepted", "user_name").rows() == [(True, "Just Me")]


WEBSCOPE = f"""<?xml version='1.0' encoding='UTF-8'?><ystfeed>
<vespaadd><document type="wisdom"><uri>1</uri><subject>Crème?</subject>
<content>It splits.&lt;br /&gt;Why?</content><bestanswer>Less heat.</bestanswer>
<nbestanswers><answer_item>Stir.</answer_item><answer_item>Less heat.</answer_item></nbestanswers>
<cat>Sauces</cat><maincat>Food &amp; Drink</maincat><subcat>Sauces</subcat><date>{NOON}</date>
<res_date>{NOON + 5 * HOUR}</res_date><lastanswerts>{NOON + HOUR}</lastanswerts>
<id>u7</id><best_id>u12</best_id></document></vespaadd>
<vespaadd><document type="wisdom"><uri>2</uri><subject>Odd one</subject>
<bestanswer>Not listed.</bestanswer><nbestanswers><answer_item>Other.</answer_item></nbestanswers>
<date>{NOON}</date><res_date>{NOON - HOUR}</res_date><lastanswerts>{NOON + 3 * HOUR}</lastanswerts>
<id>u8</id></document></vespaadd></ystfeed>""".encode()


def test_webscope_knows_only_the_best_answerer(tmp_path):
    found = read(write(tmp_path / "sample.xml", WEBSCOPE))
    assert found.questions.select("asker_id", "category", "tags", "title", "body").rows() == [
        ("u7", "Sauces", ["Sauces", "Food & Drink"], "Crème?", "It splits.\nWhy?"),
        ("u8", "uncategorised", [], "Odd one", ""),
    ]
    assert found.answers.drop("answer_id", "user_name", "links").rows() == [
        ("1", "u12", utc(2009, 1, 5, 13), True, utc(2009, 1, 5, 17), "Less heat."),
        ("1", None, utc(2009, 1, 5, 13), False, None, "Stir."),
        ("2", None, utc(2009, 1, 5, 15), True, None, "Not listed."),
        ("2", None, utc(2009, 1, 5, 15), False, None, "Other."),
    ]


@pytest.mark.parametrize("cut", [WEBSCOPE.index("è".encode()) + 1, WEBSCOPE.index(b"amp;"), 700])
def test_webscope_parts_cut_at_any_byte(tmp_path, cut):
    whole = rows(read(write(tmp_path / "sample.xml", WEBSCOPE)))
    first = write(tmp_path / "l6" / "Full.xml.part1.gz", gzip.compress(WEBSCOPE[:cut]))
    with pytest.raises(YanswersError, match=r"cut short|not UTF-8"):
        read(first)
    second = write(tmp_path / "l6" / "Full.xml.part2.gz", gzip.compress(WEBSCOPE[cut:]))
    assert rows(read(first)) == rows(read(second)) == rows(read(first.parent)) == whole
    first.unlink()
    with pytest.raises(YanswersError, match="part 1 is missing"):
        read(second)
