from datetime import timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag import YanswersError
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag_tests.sources.files.reading import utc


def parsed(kind, *values, order=None):
    frame = pl.DataFrame({"x": pl.Series(values, dtype=pl.String)}).with_row_index("line", 2)
    return getattr(ValueParser("f.csv", order), kind)(frame, "x").to_list()


def test_ids():
    same = {
        "7.0": "7",
        "007": "007",
        " a ": "a",
        "1.10": "1.10",
        "1e+05": "100000",
        "12e34": "12e34",
    }
    missing = dict.fromkeys(["NA", "", "NULL", "nan", "\\N"])
    assert parsed("ids", *same, *missing) == [*same.values(), *missing.values()]


def test_ids_that_a_spreadsheet_rounded_are_refused():
    with pytest.raises(YanswersError, match=r"line 3: x '1.23457E\+11' has lost digits"):
        parsed("ids", "1", "1.23457E+11")


def test_flags():
    assert parsed("flags", "TRUE", "yes", "1", "1.0") == [True] * 4
    assert parsed("flags", "False", "no", "0", "", "NA") == [False, False, False, None, None]
    with pytest.raises(YanswersError, match="line 3: x 'maybe' is neither"):
        parsed("flags", "yes", "maybe")


def test_tags():
    forms = ["<c#><a b>", "|c#|a b|", "c#|a b", "c#, a b", "c#;a b", '["c#", "a b"]']
    forms += ["['c#', 'a b']", "['c#' 'a b']", "[c#, a b]", '{c#,"a b"}']
    assert parsed("tags", *forms) == [["c#", "a b"]] * len(forms)
    assert parsed("tags", "", "NA", "[]", "null", None) == [[], [], [], ["null"], None]


def test_one_column_may_mix_forms_of_time():
    forms = [
        "2021-03-14T17:06:00Z",
        "2021-03-14 17:06",
        "2021-03-14 17:06:00.000000 UTC",
        "2021-03-14T22:36:00+05:30",
        "2021-03-14 18:06:00 +0100",
        "2021-03-14 12:06:00-05",
        "2021/03/14 17:06:00",
        "1615741560",
        "1615741560.0",
        "1615741560000",
        "3/14/21 5:06 PM",
        "03-14-2021, 17:06:00",
        "14 Mar 2021 17:06",
        "March 14, 2021 5:06 PM",
        "14-Mar-21 17:06",
        "14-Mar-2021 17:06",
        "14/Mar/21 5:06 PM",
        "Mar 14 2021  5:06PM",
        "Sun, 14 Mar 2021 19:06:00 +0200 (EET)",
        "Sunday, 14 March 2021 17:06:00 GMT",
        "Sun Mar 14 17:06:00 2021",
        "Sun Mar 14 10:06:00 PDT 2021",
        "2021-03-14 18:06:00 CET",
    ]
    assert dict(zip(forms, parsed("times", *forms), strict=True)) == dict.fromkeys(
        forms, utc(2021, 3, 14, 17, 6)
    )


def test_what_only_looks_like_a_time_is_not_one():
    forms = ["0", "20210304", "44259.5", "9999-12-31", "2021-02-30", "21-03-04", "inf", "1e400"]
    forms += ["2021-03-04 05:06:07 IST", "99/99/2021"]
    assert parsed("times", *forms) == [None] * len(forms)


@given(st.integers(10**14, 4 * 10**15), st.integers(-720, 840))
def test_any_offset_gives_the_same_instant(microseconds, minutes):
    time = utc(1970, 1, 1) + timedelta(microseconds=microseconds)
    local = time.astimezone(timezone(timedelta(minutes=minutes)))
    assert parsed("times", local.isoformat(), str(microseconds)) == [time, time]


def test_an_ambiguous_date_needs_the_setting_or_a_telling_date():
    with pytest.raises(YanswersError, match=r"line 2: x '03/04/2021' is ambiguous.*date_order"):
        parsed("times", "03/04/2021")
    assert parsed("times", "03/04/2021", order="day-first") == [utc(2021, 4, 3)]
    assert parsed("times", "03/04/2021", order="month-first") == [utc(2021, 3, 4)]
    assert parsed("times", "03.04.2021", "25.04.2021")[0] == utc(2021, 4, 3)
    assert parsed("times", "03/04/2021", "04/25/2021")[0] == utc(2021, 3, 4)


@pytest.mark.parametrize(("first", "order"), [("25/04/2021", None), ("03/04/2021", "day-first")])
def test_dates_that_contradict_the_order_are_refused(first, order):
    with pytest.raises(YanswersError, match="line 3: x '04/25/2021' is month-first"):
        parsed("times", first, "04/25/2021", order=order)
