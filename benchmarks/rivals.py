"""Two well-known methods as scorers, to set beside the ranker. From the checkout:

    yanswers evaluate --method benchmarks.rivals:LightFM --method benchmarks.rivals:LambdaRank

Each tries a small grid on the latest posts before the cut, and is then fitted on them all.
"""

import sys
from bisect import bisect_left
from itertools import product

import lightfm
import lightgbm
import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from yanswers_dag import Question, Scorer

DAY = 86_400
HELD_OUT = 0.1


class LightFM(Scorer):
    """Matrix factorisation with the WARP loss. A question is the sum of its words and tags.

    LightFM alone cannot know who is around, so each person's recent activity is added to its
    score, with a weight that the grid chooses and that may be 0.
    """

    LATEST_ANSWERS = 30_000
    HALF_LIVES, EPOCHS = (60 * DAY, np.inf), (4, 12, 36)
    # The weight of recent activity, and its half-life.
    ACTIVITY = tuple(product((0, 0.1, 0.3, 1, 3, 10), (2 * DAY, 7 * DAY, 30 * DAY)))

    def __init__(self):
        self.questions, self.numbers, self.answered = {}, {}, set()
        self.threads, self.people, self.times = [], [], []

    def observe(self, post):
        if isinstance(post, Question):
            self.questions[post.question_id] = post
            return
        pair, asker = (post.question_id, post.user_id), self.questions[post.question_id].asker_id
        if post.user_id not in (None, asker) and pair not in self.answered:
            self.answered.add(pair)
            self.threads.append(post.question_id)
            self.people.append(self.numbers.setdefault(post.user_id, len(self.numbers)))
            self.times.append(post.answered_at.timestamp())

    def fit(self, past):
        super().fit(past)
        end = len(self.times) - int(HELD_OUT * min(len(self.times), self.LATEST_ANSWERS))
        later = {}
        for thread, person in zip(self.threads[end:], self.people[end:], strict=True):
            if self.questions[thread].asked_at.timestamp() > self.times[end]:
                later.setdefault(thread, []).append(person)
        questions = [self.questions[thread] for thread in later][:: len(later) // 600 + 1]
        activity = {
            half_life: np.array([self.activity(q.asked_at, half_life) for q in questions])
            for half_life in {half_life for _, half_life in self.ACTIVITY}
        }
        grid = {}
        for half_life in self.HALF_LIVES:
            for epochs in self.train(end, half_life, self.EPOCHS):
                affinity = self.affinity(questions)
                for weight, fading in self.ACTIVITY:
                    grid[half_life, epochs, weight, fading] = mean_reciprocal_rank(
                        affinity + weight * activity[fading],
                        [later[question.question_id] for question in questions],
                    )
        half_life, epochs, self.weight, self.fading = best_of(grid, "LightFM")
        list(self.train(len(self.times), half_life, [epochs]))

    def train(self, end, half_life, stops):
        """On the answers before the `end`th. Pauses after each number of epochs in `stops`."""
        latest = slice(max(end - self.LATEST_ANSWERS, 0), end)
        threads, rows = np.unique(self.threads[latest], return_inverse=True)
        self.trained, columns = np.unique(self.people[latest], return_inverse=True)
        self.words = TfidfVectorizer(sublinear_tf=True, min_df=2, dtype=np.float32)
        features = self.words.fit_transform(text_of(self.questions[each]) for each in threads)
        weights = np.exp2((np.array(self.times[latest]) - self.times[end - 1]) / half_life)
        answers = sparse.coo_matrix((np.ones(len(rows)), (rows, columns)))
        weights = sparse.coo_matrix((weights, (rows, columns)))
        self.model = lightfm.LightFM(32, loss="warp", max_sampled=30, random_state=0)
        for stop, more in zip(stops, np.diff([0, *stops]), strict=True):
            self.model.fit_partial(answers, features, sample_weight=weights, epochs=more)
            yield stop

    def affinity(self, questions):
        """A row for each question. Someone whom the model has not seen gets the mean."""
        asked = self.words.transform(map(text_of, questions)) @ self.model.user_embeddings
        known = asked @ self.model.item_embeddings.T + self.model.item_biases
        scores = np.zeros((len(questions), len(self.numbers)), np.float32)
        scores[:, self.trained] = known - known.mean(axis=1, keepdims=True)
        return scores

    def activity(self, at, half_life):
        end = bisect_left(self.times, at.timestamp())
        latest = slice(max(end - 3000, 0), end)
        weights = np.exp2((np.array(self.times[latest]) - at.timestamp()) / half_life)
        totals = np.bincount(self.people[latest], weights, len(self.numbers))
        return np.log(totals + 0.01, dtype=np.float32)

    def score(self, request):
        scores = self.affinity([request.question])[0]
        scores += self.weight * self.activity(request.at, self.fading)
        ids = list(self.numbers)
        return {ids[person]: scores[person] for person in np.argsort(-scores)[:200]}


class LambdaRank(Scorer):
    """LightGBM's LambdaRank, on the ranker's own candidates, features and training set."""

    GRID = tuple(product((7, 31), (50, 500)))  # Leaves a tree, and the fewest rows in a leaf.
    MOST_TREES = 300

    def fit(self, past):
        examples = past.examples
        lists = np.repeat(np.arange(len(examples.whole)), np.diff(examples.bounds))
        end = int((1 - HELD_OUT) * len(examples.whole))
        whole = np.flatnonzero(examples.whole)
        end = min(end, whole[len(whole) // 2])  # Only whole lists show how it will really do.
        sampled = examples.weights > 0

        def dataset(rows, offsets=None, **options):
            sizes = np.unique(lists[rows], return_counts=True)[1]
            features, answered = examples.features[rows].astype(np.float32), examples.answered[rows]
            return lightgbm.Dataset(features, answered, group=sizes, init_score=offsets, **options)

        def sample(rows):
            # Negatives were sampled unevenly. This offset undoes that, as it does for the ranker.
            return dataset(rows, np.log(examples.weights[rows]))

        def train(data, leaves, fewest, trees, **options):
            settings = {"objective": "lambdarank", "eval_at": [10], "learning_rate": 0.1}
            settings |= {"num_leaves": leaves, "min_data_in_leaf": fewest, "feature_fraction": 0.3}
            settings |= {"max_bin": 63, "feature_pre_filter": False, "force_col_wise": True}
            return lightgbm.train(settings | {"verbose": -1, "seed": 0}, data, trees, **options)

        early = sample(sampled & (lists < end))
        late = dataset(examples.whole[lists] & (lists >= end), reference=early)
        grid = {}
        for shape in self.GRID:
            stop = lightgbm.early_stopping(30, verbose=False)
            model = train(early, *shape, self.MOST_TREES, valid_sets=[late], callbacks=[stop])
            grid[*shape, model.best_iteration] = model.best_score["valid_0"]["ndcg@10"]
        self.model = train(sample(sampled), *best_of(grid, "LambdaRank"))

    def score(self, request):
        people, features = request.features
        scores = self.model.predict(features, num_threads=1) if people else []
        return dict(zip(people, scores, strict=True))


def text_of(question):
    labels = (
        "label_" + "".join(filter(str.isalnum, each))
        for each in (question.category, *question.tags)
    )
    return " ".join([*labels, question.title, question.body[:1000]])


def mean_reciprocal_rank(scores, answerers):
    ranks = [
        (row >= row[people].max()).sum() for row, people in zip(scores, answerers, strict=True)
    ]
    return np.mean(1 / np.array(ranks))


def best_of(grid, name):
    best = max(grid, key=grid.get)
    print(f"{name} chose {best}, which scored {grid[best]:.3f} before the cut.", file=sys.stderr)
    return best
