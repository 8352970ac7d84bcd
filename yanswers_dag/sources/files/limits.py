"""How much a file may ask of the machine. Each limit is far above what real exports need."""

from yanswers_dag.errors import YanswersError

# For a post's text, and for the line or XML record that holds it.
MAX_POST_BYTES = 10_000_000
MAX_XML_DEPTH = 64
# Real dumps expand five to ten times. Small files may expand as they like.
MAX_EXPANSION = 500
FREE_EXPANSION_BYTES = 20_000_000

# A batch ends at whichever comes first.
BATCH_ROWS = 100_000
BATCH_BYTES = 16_000_000


def post_too_large(place: str) -> YanswersError:
    return YanswersError(f"{place}: a post is over the limit of {MAX_POST_BYTES // 10**6} MB.")


def check_expansion(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes):
        raise YanswersError(
            f"{name}: it expands to over {MAX_EXPANSION} times its size, which is the limit. "
            "If you trust it, unpack it yourself."
        )
