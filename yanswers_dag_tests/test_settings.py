import re

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings import Settings, load_settings

CLEAN = """[crawl]
categories = ["Höps & Co"]

[invitations]
send = true  # after the trial
daily_cap = 2
"""


def load(home, content):
    home.path.mkdir(exist_ok=True)
    home.settings_file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(home)


def test_every_setting_is_optional(home):
    assert load_settings(home) == load(home, "") == Settings()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("[invitations]", "[ Invitations ]").replace("daily_cap", "Daily-Cap"),
        CLEAN.replace("daily_cap", '"daily cap"').replace("2", '"2"'),
        *(CLEAN.replace("true", flag) for flag in ("TRUE", "True", "yes", '"yes"', "1")),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(home, saved):
    settings = load(home, saved)
    assert settings.crawl.categories == ["Höps & Co"]
    assert (settings.invitations.send, settings.invitations.daily_cap) == (True, 2)


def test_a_line_inside_a_text_is_left_as_it_is(home):
    settings = load(home, '[invitations]\nsend = yes\nhow_to_stop = """Write\nstop = yes\n"""')
    assert "stop = yes" in settings.invitations.how_to_stop


def test_the_brokers_password_can_stay_out_of_the_file(home, monkeypatch):
    monkeypatch.setenv("YANSWERS_CELERY_BROKER", "redis://:secret@127.0.0.1/0")
    for settings in load_settings(home), load(home, "[pipeline]\ninbox_attempts = 2"):
        assert settings.pipeline.celery_broker == "redis://:secret@127.0.0.1/0"
        assert "secret" not in repr(settings)


@pytest.mark.parametrize("flag", ["false", "FALSE", "No", "off", "0"])
def test_no_means_no(home, flag):
    assert load(home, CLEAN.replace("true", flag)).invitations.send is False


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("[invitations]\ndayly_cap = 2", "'invitations.dayly_cap'. Did you mean daily_cap under"),
        ("[invitations]\ncap = 2", "Did you mean daily_cap under [invitations]?"),
        ("[crawl]\ndaily_cap = 2", "Did you mean daily_cap under [invitations]?"),
        ("daily_cap = 2", "no setting 'daily_cap'. Did you mean daily_cap under [invitations]?"),
        ("[invitation]\nsend = true", "no section 'invitation'. Did you mean [invitations]?"),
        ("[xyz]", "The sections are files, crawl"),
        ("xyz = 1", "Settings go under a heading: [files]"),
        ("[cascade]\nxyz = 1", "[cascade] has clusters"),
        ("cascade = 50", "cascade must be a section, headed [cascade]"),
        ("[cascade]\nclusters = [50, 0]", "cascade.clusters: Input should be greater than"),
        ("[invitations]\nsend = false\nSend = true", "'send' is given twice"),
        ("[invitations]\nchannel = “team”", "line 2, column 11). Each line must be"),
        (CLEAN.encode("cp1252"), "Save it as UTF-8"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_fault_is_named_with_its_file(home, saved, message):
    with pytest.raises(YanswersError, match=rf"yanswers\.toml: .*{re.escape(message)}"):
        load(home, saved)


def test_a_message_shows_no_value(home):
    with pytest.raises(YanswersError, match="celery_broker") as raised:
        load(home, '[pipeline]\ncelery_broker = "amqp://me:hunter2@host"\nbroker = "hunter2"')
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("off", ["false", "No", '"off"', "0", '""', '" "', '"none"'])
def test_embeddings_can_be_switched_off(home, off):
    assert load(home, f"[ranker]\nembeddings = {off}") == Settings()


def test_embeddings_are_switched_on_by_naming_a_model(home):
    assert load(home, '[ranker]\nembeddings = " owner/model "').ranker.embeddings == "owner/model"
    with pytest.raises(YanswersError, match=r"ranker\.embeddings: name a model"):
        load(home, "[ranker]\nembeddings = true")
