import os
import subprocess
import sys

CHECKSUM_OF_FEATURES = """
import zlib
from datetime import UTC, datetime
from yanswers_dag.features.examples import examples_of
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag_tests.communities import past_of

index = past_of(demo_batch(3000, end=datetime(2026, 1, 1, tzinfo=UTC))).index
print(zlib.crc32(examples_of(index).features))
"""


def test_kernels_round_alike_when_just_compiled_and_when_read_from_disk(tmp_path, pytestconfig):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", CHECKSUM_OF_FEATURES]
    first, second = (
        subprocess.check_output(command, env=environment, cwd=pytestconfig.rootpath)
        for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc"))
    assert first == second
