import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from yanswers_dag.models.cascade import CascadedKMeans

# Two far groups, each of two near ones.
X = np.array([[0, 0], [0, 0], [0, 3], [0, 3], [900, 900], [900, 900], [900, 3600], [900, 3600]])
ANSWERERS = [["ann", "bo"], ["bo"], ["cy"], [], ["di"], ["di"], [], []]


def test_each_level_narrows_the_pool_and_the_busiest_come_first():
    assert CascadedKMeans([2]).fit(X, ANSWERERS).predict_pools([[0, 0]]) == [["bo", "ann", "cy"]]
    deep = CascadedKMeans([2, 2]).fit(X, ANSWERERS)
    assert deep.predict_pools([[0, 0], [0, 4]]) == [["bo", "ann"], ["cy"]]


def test_a_cluster_without_answerers_gives_way_to_the_one_above():
    assert CascadedKMeans([2, 2]).fit(X, ANSWERERS).predict_pools([[900, 3600]]) == [["di"]]


def test_it_works_in_a_scikit_learn_pipeline():
    model = clone(make_pipeline(FunctionTransformer(np.abs), CascadedKMeans()))
    model.set_params(cascadedkmeans__clusters=(2,))
    labels = model.fit_predict(-X)
    assert len(set(labels[:4])) == len(set(labels[4:])) == 1
    assert labels[0] != labels[4]


@pytest.mark.parametrize(("clusters", "features"), [([], X), ([0], X), ([2], -X)])
def test_impossible_input_is_refused(clusters, features):
    with pytest.raises(ValueError, match=r"clusters must|Negative"):
        CascadedKMeans(clusters).fit(features)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 50)), min_size=1, max_size=30),
    st.lists(st.integers(1, 6), min_size=1, max_size=3),
)
def test_a_fitted_question_finds_its_own_answerer_again(rows, clusters):
    model = CascadedKMeans(clusters).fit(rows, [[i] for i in range(len(rows))])
    np.testing.assert_array_equal(model.predict(rows), model.labels_)
    for i, pool in enumerate(model.predict_pools(rows)):
        assert sorted(pool) == np.flatnonzero(model.labels_ == model.labels_[i]).tolist()
    assert model.pools_.answers.max() == 1
