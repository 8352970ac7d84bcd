import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.embeddings.projection import fit_projection, project


@given(st.integers(0, 1000))
def test_the_projection_finds_what_sets_people_apart_under_louder_noise(seed):
    random = np.random.default_rng(seed)
    people = random.integers(2, size=600)
    embeddings = random.normal(10, np.r_[[30] * 4, [3] * 4], (600, 8))
    embeddings[:, -1] += 20 * people
    embeddings = embeddings.clip(-127, 127).astype(np.int8)
    projection = fit_projection(embeddings[:400], people[:400])
    narrowed = project(embeddings[400:], projection, 127).astype(float)
    same = people[400:, None] == people[400:]
    centred = embeddings[400:] - embeddings.mean(axis=0)
    plain, projected = (((rows @ rows.T > 0) == same).mean() for rows in (centred, narrowed))
    assert plain < 0.6 < 0.75 < projected
    np.testing.assert_array_equal(project(embeddings[400], projection, 127), narrowed[0])


def test_embeddings_that_are_all_alike_lie_nowhere():
    embeddings = np.full((100, 8), 7, np.int8)
    assert not project(embeddings, fit_projection(embeddings, np.arange(100) % 5), 127).any()
