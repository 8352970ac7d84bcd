import platform
import re
from pathlib import Path

import numpy as np
import pytest

from yanswers_dag.memory import release_freed_memory


def megabytes():
    return int(re.search(r"RssAnon:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc keeps freed memory.")
def test_freed_memory_goes_back_to_the_system():
    # The few that stay keep the allocator from returning the 200 MB between them by itself.
    kept = [np.ones(5000) for _ in range(5000)][::100]
    before = megabytes()
    release_freed_memory()
    assert megabytes() < before - 100 and kept
