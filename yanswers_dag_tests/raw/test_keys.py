import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.store.keys import partition_key


@pytest.mark.parametrize("slug", ["hops", "quantum-mechanics", "q_a", "3d"])
def test_a_plain_slug_is_its_own_key(slug):
    assert partition_key(slug) == slug


@given(st.text(max_size=300))
def test_a_key_is_short_safe_and_no_other_categorys(name):
    key = partition_key(name)
    assert re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,71}", key)
    others = {name.upper(), name + "/", key} - {name}
    assert key not in map(partition_key, others)


def test_keys_stay_the_same_between_versions():
    assert partition_key("Café & Bars") == "cafe-bars--67418890c0"
