import numpy as np
import pytest

from yanswers_dag.models.network import activations, gradients, train


def test_the_gradients_are_those_of_the_listwise_loss():
    random = np.random.default_rng(0)
    layers = [random.normal(size=shape) for shape in [(3, 4), (1, 4), (4, 1), (1, 1)]]
    inputs, offsets = random.normal(size=(7, 3)), random.normal(size=7)
    lists, answered = np.array([0, 0, 0, 1, 1, 1, 1]), np.array([1, 0, 0, 0, 1, 1, 0], bool)

    def loss():
        odds = np.exp(activations(layers, inputs)[-1][:, 0] + offsets)
        return -np.log(odds / np.bincount(lists, odds)[lists])[answered].sum() / 2

    for layer, slope in zip(
        layers, gradients(layers, inputs, offsets, answered, lists), strict=True
    ):
        for at in np.ndindex(layer.shape):
            before = loss()
            layer[at] += 1e-6
            assert (loss() - before) / 1e-6 == pytest.approx(slope[at], abs=1e-4)
            layer[at] -= 1e-6


def test_it_learns_a_rule_that_no_line_can():
    inputs = np.random.default_rng(0).normal(size=(3000, 5, 2)).astype(np.float32)
    best = np.abs(inputs[:, :, 0]).argmin(axis=1)
    answered, rows = (np.arange(5) == best[:, None]).ravel(), inputs.reshape(-1, 2)
    layers = train(
        rows.__getitem__,
        np.zeros(len(rows)),
        answered,
        np.arange(3001) * 5,
        np.arange(2500),
        seed=0,
    )
    chosen = activations(layers, inputs[2500:])[-1][:, :, 0].argmax(axis=1)
    assert (chosen == best[2500:]).mean() > 0.85
