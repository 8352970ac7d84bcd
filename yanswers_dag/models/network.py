"""A small network that learns to put a list's answerers first.

Its loss is a softmax over each question's candidates, which scikit-learn's networks do not offer.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

HIDDEN = (96,)
LISTS_A_STEP = 48
# Each network is shown about this many lists, within these numbers of passes.
LISTS_SHOWN, FEWEST_PASSES, MOST_PASSES = 30_000, 3, 10
LEARNING_RATE = 4e-3
# Divided by the root of the number of lists: the less data, the simpler the network must stay.
WEIGHT_DECAY = 80.0
# The latest list is drawn this many times as often as the oldest.
RECENCY = 4.0
Layers = list[np.ndarray]  # Weights and biases, alternately.


def activations(layers: Layers, inputs: np.ndarray) -> list[np.ndarray]:
    """Each layer's output; the last is the score. Layers may be stacks from several networks."""
    outputs = [inputs]
    for at in range(0, len(layers), 2):
        output = outputs[-1] @ layers[at]
        output += layers[at + 1]
        outputs.append(output if at + 2 == len(layers) else np.maximum(output, 0, out=output))
    return outputs


def gradients(
    layers: Layers, inputs: np.ndarray, offsets: np.ndarray, answered: np.ndarray, lists: np.ndarray
) -> Layers:
    """Of the mean, over lists, of each answerer's negative log share of their list."""
    outputs = activations(layers, inputs)
    odds = np.exp(np.clip(outputs[-1][:, 0] + offsets, -40, 40))
    expected = odds * (np.bincount(lists, answered) / np.bincount(lists, odds))[lists]
    error = ((expected - answered) / (lists[-1] + 1)).astype(inputs.dtype)[:, None]
    result: Layers = []
    for depth in reversed(range(len(layers) // 2)):
        result = [outputs[depth].T @ error, error.sum(axis=0, keepdims=True), *result]
        if depth:
            error = np.dot(error, layers[2 * depth].T)
            error *= outputs[depth] > 0
    return result


def train(
    inputs_of: Callable[[np.ndarray], np.ndarray],
    offsets: np.ndarray,
    answered: np.ndarray,
    bounds: np.ndarray,
    lists: np.ndarray,
    seed: int,
) -> Layers:
    """AdamW on the lists, given oldest first. It learns what to add to `offsets`."""
    random = np.random.default_rng(seed)
    layers: Layers = []
    for wide, narrow in pairwise((inputs_of(bounds[:0]).shape[1], *HIDDEN, 1)):
        spread = wide**-0.5 if narrow > 1 else 0.01
        layers += [
            random.normal(0, spread, (wide, narrow)).astype(np.float32),
            np.zeros((1, narrow), np.float32),
        ]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))

    shown = int(np.clip(LISTS_SHOWN, FEWEST_PASSES * len(lists), MOST_PASSES * len(lists)))
    odds = np.cumsum(RECENCY ** np.linspace(0, 1, len(lists)))
    order = random.permutation(lists[odds.searchsorted(np.linspace(0, odds[-1], shown))])
    batches = np.array_split(order, max(len(order) // LISTS_A_STEP, 1))
    for step, batch in enumerate(batches, 1):
        sizes = bounds[batch + 1] - bounds[batch]
        rows = np.arange(sizes.sum()) + np.repeat(bounds[batch + 1] - np.cumsum(sizes), sizes)
        in_list = np.repeat(np.arange(len(batch)), sizes)
        slopes = gradients(layers, inputs_of(rows), offsets[rows], answered[rows], in_list)
        rate = LEARNING_RATE * min(step / 30, 1) * (1 - (step - 1) / len(batches))
        unbiased = rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            layer *= 1 - rate * WEIGHT_DECAY / len(lists) ** 0.5
            layer -= unbiased * mean / (np.sqrt(square) + 1e-8)
    return layers
