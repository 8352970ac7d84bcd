from datetime import UTC, datetime

import pytest

from yanswers_dag.community.people_file import read_people
from yanswers_dag.community.wishes import Wishes
from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.files import FileSettings

CLEAN = "user_id,opted_out,away_until,daily_cap\n7,yes,,\n007,,2027-03-25,\n12,no,,1\n"
END_OF_THE_25TH = datetime(2027, 3, 26, tzinfo=UTC)
WISHES = {"7": Wishes(True), "007": Wishes(away_until=END_OF_THE_25TH), "12": Wishes(daily_cap=1)}


@pytest.fixture
def read(tmp_path):
    def read(content, **settings):
        path = tmp_path / "people.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_people(path, FileSettings(**settings))

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Wishes, March\n\n,Name,User ID,Opted Out,Away until,Daily cap\n"
        "0,Ann,7.0,TRUE,NA,\n,,,,,\n1,Bo,007,,25/03/2027,NA\n2,Cy,12,0,,1.0\n",
    ],
)
def test_a_file_as_people_save_it(read, content):
    assert read(content) == WISHES


def test_no_file_means_no_wishes(tmp_path):
    assert read_people(tmp_path / "people.csv", FileSettings()) == {}


def test_a_link_to_a_lost_file_is_not_taken_for_no_file(tmp_path):
    (tmp_path / "people.csv").symlink_to(tmp_path / "unmounted.csv")
    with pytest.raises(YanswersError, match="No such file"):
        read_people(tmp_path / "people.csv", FileSettings())


def test_columns_of_ones_own_are_ignored(read):
    assert read("user_id,name,note,email,team,opted_out\n7,Ann,,,,1\n") == {"7": Wishes(True)}


def test_the_strictest_of_a_persons_rows_holds(read):
    assert read("user_id,opted_out,daily_cap\n7,yes,5\n7,no,2\n") == {"7": Wishes(True, None, 2)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column user_id"),
        ("user_id\n7\n", "no column opted_out"),
        ("user_id,opt out,daily_cap\n7,yes,\n", "If opt out means that"),
        ("user_id,opted_out,cap\n7,,1\n", "If cap means that"),
        ("user_id,opted_out\n7,no\n8,maybe\n", "line 3: opted_out 'maybe'"),
        ("user_id,opted_out\n,yes\n", "line 2: user_id '' is missing"),
        ("user_id,away_until\n7,Easter\n", "line 2: away_until 'Easter'"),
        ("user_id,away_until\n7,03/04/2027\n", "date_order"),
        ("user_id,daily_cap\n7,-1\n", "line 2: daily_cap '-1'"),
        ("user_id,daily_cap\n7,1.5\n", "line 2: daily_cap '1.5'"),
    ],
)
def test_any_doubt_is_an_error_that_names_its_place(read, content, message):
    with pytest.raises(YanswersError, match=message):
        read(content)


def test_the_order_of_dates_is_the_setting_for_all_files(read):
    wishes = read("user_id,away_until\n7,03/04/2027\n", date_order="month-first")
    assert wishes["7"].away_until == datetime(2027, 3, 5, tzinfo=UTC)


@pytest.mark.parametrize("total", ["Total,2,,1", "Grand total,,,", "TOTAL:,1,,"])
def test_a_total_row_is_no_person(read, total):
    assert read(CLEAN + total) == WISHES


def test_someone_named_total_can_opt_out(read):
    assert read("user_id,opted_out\nTotal,yes\n") == {"Total": Wishes(True)}


def test_an_address_is_read_and_never_shown(read):
    wishes = read("user_id,E-mail\n7,ann@example.org\n")
    assert wishes["7"].email == "ann@example.org"
    with pytest.raises(YanswersError, match="line 2: opted_out") as error:
        read("user_id,opted_out,email\n7,ann@example.org\n")
    assert "example.org" not in f"{wishes} {error.value}"
