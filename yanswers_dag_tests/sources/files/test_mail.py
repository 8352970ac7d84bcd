import base64
import gzip
from datetime import timedelta
from email.utils import format_datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.sources.files.cleaning.addresses import without_addresses
from yanswers_dag.sources.files.formats.mail.threads import Outline, thread_ids
from yanswers_dag_tests.sources.files.reading import read, rows, utc, write, zip_of

START = utc(2024, 3, 4, 9)


def mail(name, days, subject, body="Text.", sender="ada at brew.example (Ada)", **headers):
    sent = START + timedelta(days)
    headers = {
        "From": sender,
        "Date": format_datetime(sent),
        "Subject": f"[brewers] {subject}",
        "Message_ID": f"<{name}@mail.brew.example>",
    } | headers
    if parent := headers.pop("parent", None):
        headers["In_Reply_To"] = f"<{parent}@mail.brew.example>"
    lines = "".join(f"{k.replace('_', '-')}: {v}\n" for k, v in headers.items() if v)
    return f"From someone at brew.example  {sent.ctime()}\n{lines}\n{body}\n\n"


def archive(tmp_path, *mails):
    return read(write(tmp_path / "2024-March.txt", "".join(mails)))


def threads(batch):
    """Each question's text, with its answers'."""
    return {
        body: sorted(batch.answers.filter(question_id=question_id)["body"])
        for question_id, body in batch.questions.select("question_id", "body").rows()
    }


MARCH = mail("a", 0, "Flat beer", "Why?", Date="Mon, 4 Mar 2024 10:00:00 +0100 (CET)")
APRIL = mail("b", 28, "Flat beer", "> Why?\n\nFrom the caps, I think.", parent="a")


def test_a_thread_across_files_in_any_packing(tmp_path):
    write(tmp_path / "list" / "2024" / "2024-March.txt", MARCH.replace("\n", "\r\n"))
    write(tmp_path / "list" / "2024" / "2024-April.txt.gz", gzip.compress(APRIL.encode()))
    write(tmp_path / "list" / "README.txt", "From the archive of our list.\nSee: the site")
    found = read(tmp_path / "list")
    assert threads(found) == {"Why?": ["From the caps, I think."]}
    assert found.questions.select("asked_at", "title", "category", "asker_name").rows() == [
        (START, "Flat beer", "brewers", "Ada")
    ]
    assert rows(read(zip_of(tmp_path / "list"))) == rows(found)
    # A month read alone carries on the threads of the month before.
    assert read(tmp_path / "list/2024/2024-April.txt.gz").answers.equals(found.answers)


def test_threads_follow_the_headers_and_then_the_subject(tmp_path):
    found = archive(
        tmp_path,
        mail("a", 0, "Flat beer", "flat"),
        mail("b", 1, "Flat beer [solved]", "reply", parent="a"),
        mail(
            "c", 2, "Flat beer", "by references", parent="gone", References="<a@mail.brew.example>"
        ),
        mail("d", 3, "Re: Flat beer", "lost its headers"),
        mail("e", 4, "Flat beer", "to a private mail", parent="gone"),
        mail("f", 5, "Which kettle to buy?", "new subject", parent="b"),
        mail("g", 6, "Re: Which kettle to buy?", "steel", parent="f"),
        mail("h", 7, "Re: Old caps (was: Flat beer)", "branch", parent="b"),
        mail("i", 90, "Flat beer", "another question"),
        mail("j", 91, "Your order", "asks the list\n> as the shop wrote", parent="shop"),
    )
    assert threads(found) == {
        "flat": ["by references", "lost its headers", "reply", "to a private mail"],
        "new subject": ["steel"],
        "branch": [],
        "another question": [],
        "asks the list": [],
    }


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 60)), min_size=8, max_size=8))
def test_any_headers_put_each_mail_in_a_thread_that_has_a_first_mail(parents_and_days):
    mails = [
        Outline(str(n), (str(parent),), START + timedelta(days), "Hops", has_quotes=False)
        for n, (parent, days) in enumerate(parents_and_days)
    ]
    found = thread_ids(mails)
    assert all(found[found[str(n)]] == found[str(n)] for n in range(8))
    for n, (parent, _) in enumerate(parents_and_days):
        assert found[str(n)] == found[str(parent)]


def test_a_repeated_message_id_loses_no_other_mail(tmp_path):
    found = archive(tmp_path, MARCH, MARCH, mail("a", 1, "Hops", "Which?"))
    assert (threads(found), found.skipped) == ({"Why?": [], "Which?": []}, {"repeat of an id": 1})


def test_a_person_is_one_under_every_disguise_and_two_are_two(tmp_path):
    same = [
        "Fran.Ellis at mail.example (Fran Ellis)",
        '"Ellis, Fran" <fran.ellis@mail.example>',
        "fr@n@elli@ @ending from m@il@ex@mple (Fran Ellis)",
        "|r@n@e|||@ @end|ng |rom m@||@ex@mp|e (|r@n@e|||@ @end|ng |rom m@||@ex@mp|e)",
        "fran.ellis at mail.example (fran.ellis at mail.example)",
    ]
    others = ["al@mail.example", "ai@mail.example", "Bo via brewers <list@brew.example>"]
    others += ["Kit via brewers <list@brew.example>"]
    mails = [mail(n, n, f"Topic {n}", sender=sender) for n, sender in enumerate(same + others)]
    found = archive(tmp_path, *mails).questions.sort("asked_at")
    assert found["asker_id"].rle().struct.field("len").to_list() == [5, 1, 1, 1, 1]
    names = ["Fran Ellis", "Ellis, Fran", "Fran Ellis", None, None, None, None, "Bo", "Kit"]
    assert found["asker_name"].to_list() == names
    assert not any(word in found.drop("tags").write_csv() for word in ("@", "example"))


@pytest.mark.parametrize(
    "address",
    [
        "ada@brew.example",
        "mailto:ada.b+beer@mail.brew.example",
        "ada at brew.example",
        "ada using brew.org",
        "ada [at] brew [dot] example",
        "ada at brew dot example",
        "ada_at_brew.example",
        "ada%40brew.example",
        "@d@ @end|ng |rom brew@ex@mp|e",
    ],
)
def test_no_address_is_left_in_a_text(tmp_path, address):
    found = archive(
        tmp_path, mail("a", 0, f"Ask {address}", f"Write to <{address}>. Or {address}.")
    )
    assert found.questions.select("title", "body").row(0) == ("Ask …", "Write to <…>. Or ….")


def test_what_only_looks_like_an_address_stays():
    texts = [
        "It is at brew.example/faq",
        "stops at R.home()",
        "using data.table",
        "at 9.30",
        "@ada",
    ]
    assert pl.select(without_addresses(pl.lit(pl.Series(texts)))).to_series().to_list() == texts


@pytest.mark.parametrize(
    "body",
    [
        "On 4 March 2024, Ada <ada at brew.example>\nwrote:\n> Why?\n>> Well?\n\nWarm it.",
        "| Why?\n|\nWarm it.\n-- \nMira, head brewer",
        "Warm it.\n\n-----Original Message-----\nFrom: Ada\n\nWhy?",
        "Warm it.\n\nFrom: Ada\nSent: Monday\n\nWhy?",
        "> ______________________________\n> brewers mailing list\nWarm it.\nSent from my phone",
        "Warm it.\n\t[[alternative HTML version deleted]]\n______________________________\nbrewers",
        "Warm it.\n-------------- next part --------------\nAn attachment was scrubbed",
    ],
)
def test_only_the_senders_own_text_is_kept(tmp_path, body):
    question = mail("a", 0, "Flat beer", "I typed\n> brew()")
    found = archive(tmp_path, question, mail("b", 1, "Flat beer", body, parent="a"))
    assert threads(found) == {"I typed\n> brew()": ["Warm it."]}


def test_mime_and_encodings(tmp_path, caplog):
    parts = (
        "--x\nContent-Type: text/plain; charset=latin-1\nContent-Transfer-Encoding: base64\n\n"
        f"{base64.b64encode('Kölsch?'.encode('latin-1')).decode()}\n"
        "--x\nContent-Type: text/html\n\n<p>Twice</p>\n--x--"
    )
    first = mail(
        "a",
        0,
        "=?utf-8?q?K=C3=B6lsch?=\n =?utf-8?q?_yeast?=",
        parts,
        sender="=?iso-8859-1?q?Ren=E9e?= <renee@brew.example>",
        Content_Type="multipart/alternative; boundary=x",
        List_Id="Home brewers <homebrew.lists.brew.example>",
        Date="never",
    )
    page = "<p>Cool &amp; slow.</p><blockquote>Kölsch?</blockquote>"
    second = mail("b", 1, "Kölsch yeast", page, parent="a", Content_Type="text/html; charset=x")
    away = mail("c", 2, "Kölsch yeast", parent="a", Auto_Submitted="auto-replied")
    found = archive(tmp_path, first, second, away)
    assert threads(found) == {"Kölsch?": ["Cool & slow."]}
    assert found.questions.select("title", "asker_name", "category", "asked_at").rows() == [
        ("Kölsch yeast", "Renée", "homebrew", START)
    ]
    old = write(tmp_path / "old.mbox", mail("a", 0, "Hops", "Kölsch").encode("latin-1"))
    with caplog.at_level("INFO"):
        assert read(old).questions["body"].item() == "K\ufffdlsch"
    assert 'encoding = "latin-1"' in caplog.text
    assert read(old, encoding="latin-1").questions["body"].item() == "Kölsch"


def test_the_real_list(shared):
    found = read(shared / "data/native/r-package-devel.zip")
    assert len(found.questions) + len(found.answers) == 11_111
    # 2,286 mails name no parent. The other questions reply to a mail that the list never had.
    assert 2_286 < len(found.questions) < 2_550
    texts = pl.concat([found.questions["title"], found.questions["body"], found.answers["body"]])
    assert not texts.str.contains(r"\w(@| at | using )gmail\.com").any()
    assert not found.answers["user_name"].str.contains("@").any()


@pytest.mark.parametrize("mime", ["", "Content-Type: text/plain\n"])
@pytest.mark.parametrize("gap", ["\n", ""])
def test_untidy_headers_are_read_alike_with_and_without_mime(tmp_path, mime, gap):
    top = f"{mime}SUBJECT: Flat\n\tbeer\nFrom a relay\nSubject: Other\nFrom: a@b.example (Zoë)\n"
    text = f"From a {START.ctime()}\n{top}{gap}From now on\nit is flat."
    found = read(write(tmp_path / "list.mbox", text)).questions
    assert found.select("title", "asker_name", "body").rows() == [
        ("Flat beer", "Zoë", "From now on\nit is flat.")
    ]
