"""Each limit is tried in a process whose memory and processor time are capped."""

import gzip
import json
import subprocess
import sys
import zipfile

import polars as pl
import py7zr
import pytest

from yanswers_dag.sources.files.limits import MAX_POST_BYTES
from yanswers_dag_tests.sources.files.reading import read, write, zipped

CAPPED_READER = """
import json, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (4 * 10**9,) * 2)  # Most is reserved and never used.
resource.setrlimit(resource.RLIMIT_CPU, (40,) * 2)
from yanswers_dag import YanswersError
from yanswers_dag_tests.sources.files.reading import read

outcomes = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        outcomes[path.name] = f"read {len(read(path).questions)}"
    except YanswersError as error:
        outcomes[path.name] = str(error)
status = pathlib.Path("/proc/self/status").read_text()
print(json.dumps(outcomes | {"peak kB": int(status.split("VmHWM:")[1].split()[0])}))
"""
HEADER = "question_id,asked_at,body\n"
POST_LIMIT, EXPANSION_LIMIT = "over the limit of 10 MB", "limit of 500 times"
RECORD_LIMIT = "over the limit of 50 MB"
MAIL = "From ada Mon Mar  4 09:15:00 2024\nSubject: Hops\n"
OUTCOMES = {
    "long line.csv": POST_LIMIT,
    "long field.csv": POST_LIMIT,
    "long line.jsonl": POST_LIMIT,
    "long attribute.xml": POST_LIMIT,
    "long record.xml": POST_LIMIT,
    "long.parquet": POST_LIMIT,
    "deep.xml": "nested past the limit of 256",
    "laughs.xml": "Delete the DOCTYPE line",
    "late laughs.xml": "entity amplification",
    "external.xml": "DOCTYPE",
    "deep.jsonl": "read 1",
    "markup.xml": "read 1",
    "bomb.csv.gz": EXPANSION_LIMIT,
    "bomb.7z": EXPANSION_LIMIT,
    "bomb.parquet": EXPANSION_LIMIT,
    "escape.7z": "leads out of the archive",
    "long.json": POST_LIMIT,
    "endless.json.gz": RECORD_LIMIT,
    "deep.json": "nested past the limit of 256",
    "deep field.json": "nested past the limit of 256",
    "long issue.json": POST_LIMIT,
    "long.mbox": POST_LIMIT,
    "endless.mbox.gz": RECORD_LIMIT,
    "deep.mbox": "nested past the limit of 256",
    "markup.mbox": "read 1",
    "bomb.zip": EXPANSION_LIMIT,
    "gzipped bombs.zip": EXPANSION_LIMIT,
    "bzip2.zip": "Unpack it yourself",
    "escape.zip": "leads out of the archive",
}


def posts(body, prologue=""):
    row = f'<row Id="1" PostTypeId="1" CreationDate="2021-03-04" Body="{body}"/>'
    return f"{prologue}<posts>{row}</posts>"


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the caps and the reading of peak memory are Linux's")
    folder = tmp_path_factory.mktemp("limits") / "files"
    long = "a" * (MAX_POST_BYTES + 500_000)
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    laughs = f'<!DOCTYPE posts [<!ENTITY e0 "ha">{entities}]>'
    secret = write(folder.parent / "secret.txt", "secret")
    question = '{"question_id": 1, "asked_at": "2021-03-04"'
    issue = {"number": 1, "title": "Hops", "user": None, "created_at": "2021-03-04T00:00:00Z"}
    megabyte = gzip.compress((b"a" * 999 + b"\n") * 1000, compresslevel=1)
    small_bomb = gzip.compress(HEADER.encode() + (b" " * 999_999 + b"\n") * 15)
    contents = {
        "long line.csv": f"{HEADER}1,2021-03-04,{long}",
        "long field.csv": f'{HEADER}1,2021-03-04,"' + f"{long[:9999]}\n" * 1100,
        "long line.jsonl": f'{question}, "body": "{long}"}}',
        "long attribute.xml": posts(long),
        "long record.xml": "<ystfeed><document>" + f"<a>{long[:99]}</a>" * 110_000,
        "deep.xml": "<posts>" + "<a>" * 1_000_000,
        "laughs.xml": posts("&e9;", laughs),
        "late laughs.xml": posts("&e9;", f"<!--<posts>{long[:20_000]}-->{laughs}"),
        "external.xml": posts("&x;", f'<!DOCTYPE posts [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'),
        "deep.jsonl": f'{question}}}\n{question}, "tags": {"[" * 1_000_000}\n',
        "markup.xml": posts("&lt;!--&lt;script>&lt;/script>&lt;a " * 200_000),
        "bomb.csv.gz": gzip.compress(HEADER.encode())
        + gzip.compress((b" " * 999_999 + b"\n") * 10) * 1000,
        "long.json": f'[{question}, "body": "{long}"}}]',
        "endless.json.gz": gzip.compress(b'[{"body": "') + megabyte * 60,
        "deep.json": "[" * 1_000_000,
        "deep field.json": '{"a": ' * 1_000_000,
        "long issue.json": json.dumps(issue | {"body": long}, indent=1),
        "long.mbox": f"{MAIL}\n" + f"{long[:9999]}\n" * 1100,
        "endless.mbox.gz": gzip.compress(f"{MAIL}\n".encode()) + megabyte * 60,
        "deep.mbox": MAIL + "Content-Type: message/rfc822\n\n" * 100_000,
        "markup.mbox": f"{MAIL}From: {'(<=?a?q?' * 50_000}\n\n" + "a.b at On 1 " * 100_000,
        "bomb.zip": zipped({"questions.csv": HEADER + " " * 30_000_000}),
        "gzipped bombs.zip": zipped({f"{n}.csv.gz": small_bomb for n in range(100)}),
        "bzip2.zip": zipped({"questions.csv": HEADER}, zipfile.ZIP_BZIP2),
        "escape.zip": zipped({"../questions.csv": HEADER}),
    }
    for name, content in contents.items():
        write(folder / name, content)
    for name, count, body in ("long", 1, long), ("bomb", 100_000, long[:1_000_000]):
        bodies = pl.Series([body], dtype=pl.Categorical).new_from_index(0, count)
        frame = pl.DataFrame({"body": bodies}).with_columns(question_id=1, asked_at=1614834367)
        frame.write_parquet(folder / f"{name}.parquet")
    with py7zr.SevenZipFile(folder / "bomb.7z", "w", filters=[{"id": py7zr.FILTER_ZSTD}]) as file:
        file.writestr(long * 3, "Posts.xml")
    with py7zr.SevenZipFile(folder / "escape.7z", "w") as file:
        file.writestr(posts(""), "up/Posts.xml")
        file.header.files_info.files[0]["filename"] = "../Posts.xml"
    command = [sys.executable, "-c", CAPPED_READER, folder]
    return json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=300).stdout
    )


@pytest.mark.parametrize("name", OUTCOMES)
def test_past_a_limit(outcomes, name):
    assert OUTCOMES[name] in outcomes[name]


def test_none_takes_much_memory(outcomes):
    assert outcomes["peak kB"] < 800_000


@pytest.mark.parametrize("save", [posts, lambda body: f"{HEADER}1,2021-03-04,{body}"])
def test_a_post_just_below_the_limit_is_read_whole(tmp_path, save):
    body = "a" * (MAX_POST_BYTES - 500_000)
    assert read(write(tmp_path / "large", save(body))).questions["body"].item() == body
