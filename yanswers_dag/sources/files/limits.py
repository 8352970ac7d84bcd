"""How much a file may ask of the machine. Each limit is far above what real exports need."""

from yanswers_dag.errors import YanswersError

# For a post's text, and for the line or XML record that holds it.
MAX_POST_BYTES = 10_000_000
# For a JSON object that holds a whole thread, and for a mail with its attachments.
MAX_RECORD_BYTES = 50_000_000
# For XML, JSON and the parts of a mail. libxml2 has this one built in.
MAX_DEPTH = 256
# Real dumps expand five to ten times. Up to a size, a file may expand as it likes.
MAX_EXPANSION = 500
FREE_ARCHIVE_BYTES = 20_000_000
FREE_PARQUET_BYTES = 250_000_000

# A batch ends at whichever comes first.
BATCH_ROWS = 100_000
BATCH_BYTES = 16_000_000


def post_too_large(place: str) -> YanswersError:
    return YanswersError(f"{place}: a post is over the limit of {MAX_POST_BYTES // 10**6} MB.")


def record_too_large(place: str) -> YanswersError:
    return YanswersError(f"{place}: a record is over the limit of {MAX_RECORD_BYTES // 10**6} MB.")


def check_expansion(name: str, packed: int, unpacked: int, free: int = FREE_ARCHIVE_BYTES) -> None:
    if unpacked > max(free, MAX_EXPANSION * packed):
        raise YanswersError(
            f"{name}: it expands past the limit of {MAX_EXPANSION} times its size. "
            "If you trust it, unpack it yourself."
        )
