"""Sorts categories into factual, mixed and discussion by k-means on their signatures."""

import numpy as np
import pandas as pd
from scipy.cluster.vq import kmeans, vq

KINDS = ["factual", "mixed", "discussion"]
FEWEST_QUESTIONS = 10


def with_kinds(categories: pd.DataFrame) -> pd.DataFrame | None:
    """The categories large enough to have a signature, with a `kind`. None if too few differ."""
    large = categories[(categories.questions >= FEWEST_QUESTIONS) & (categories.answers > 0)]
    if large.post_length.any():
        large = large[large.post_length > 0]
    # Logs make the two lengths comparable. Standardising would blow up one that hardly varies.
    points = np.log1p(large[["thread_length", "post_length"]].to_numpy(dtype=float))
    if len(np.unique(points, axis=0)) < len(KINDS):
        return None
    centres, _ = kmeans(points, len(KINDS), rng=0)
    # A discussion draws many short answers, and a factual question a few long ones.
    centres = centres[np.argsort(centres[:, 0] - centres[:, 1])]
    names = np.array(KINDS if len(centres) == len(KINDS) else KINDS[::2])
    return large.assign(kind=pd.Categorical(names[vq(points, centres)[0]], KINDS))


def describe_kinds(sorted_categories: pd.DataFrame) -> pd.DataFrame:
    """Each kind's size, its centre in natural units, and its largest category."""
    return sorted_categories.groupby("kind", observed=True).agg(
        categories=("category", "size"),
        thread_length=("thread_length", _centre),
        post_length=("post_length", _centre),
        overlap=("overlap", "mean"),
        largest=("category", "first"),
    )


def _centre(lengths: pd.Series) -> float:
    return np.expm1(np.log1p(lengths).mean())
