"""Says in plain words why each person was named. Every sentence is a count or a time on record."""

import numpy as np

from yanswers_dag.features.extractor import Extracted, FeatureExtractor
from yanswers_dag.features.history import DEPTH
from yanswers_dag.index.text import BODY, BODY_AGAIN, CATEGORY, STEM, TAG, code_points, word_end
from yanswers_dag.index.tokenised import Tokenised, labels_of, text_of
from yanswers_dag.plurals import count
from yanswers_dag.posts import Question
from yanswers_dag.retrieval.candidates import TIE
from yanswers_dag.retrieval.matching import WINDOW

_UNITS = (
    ("year", 365, 730),
    ("month", 30, 60),
    ("day", 1, 1),
    ("hour", 1 / 24, 1 / 24),
    ("minute", 1 / 1440, 1 / 1440),
)
# A word is worth naming if at most this share of questions have it, and the person has answered
# more of them than chance would give, by this many standard deviations.
COMMON, STRIKING = 0.25, 2.5


def ago(days: float) -> str:
    for unit, length, least in _UNITS:
        if days >= least:
            return f"{count(int(days / length), unit)} ago"
    return "moments ago"


def reasons_for(
    question: Question,
    tokenised: Tokenised,
    extractor: FeatureExtractor,
    extracted: Extracted,
    chosen: np.ndarray,
) -> list[list[str]]:
    """One to three reasons for each chosen row of the extractor's last result."""
    matcher, past, groups = extractor.matcher, extractor.histories, extracted.groups
    counts, kinds, sizes = (
        extracted.term_counts[chosen],
        tokenised.terms["kind"],
        past.sizes[chosen],
    )
    share = np.maximum(matcher.frequency, 1) / (matcher.searched + 1)
    # Many answers under a term, and more than their other answers would explain.
    expected = (sizes[:, None] + 1) * share
    evidence = counts * np.log1p(counts / expected)
    if not question.restricted:
        evidence[_restricted_terms(extractor, chosen, len(kinds))] = 0
    category, tags = labels_of(question)
    # Where the category is just the first tag, the tag says the same in the site's own terms.
    nameable = (kinds == TAG) | ((kinds == CATEGORY) & (category not in tags))
    labels = _best_terms(evidence * nameable)
    # A body is full of small words such as "you", so its words must be rarer to be named.
    rare = share <= np.where((kinds == BODY) | (kinds == BODY_AGAIN), COMMON / 5, COMMON)
    striking = (counts - expected >= STRIKING * np.sqrt(expected)) & rare
    striking &= kinds > TAG
    wanted = {*labels, *np.flatnonzero(striking.any(axis=0)).tolist()} - {-1}
    phrases = {term: _phrase(question, *tokenised.terms[term].item()[1:]) for term in wanted}
    striking[:, [term for term, phrase in phrases.items() if not phrase]] = False
    words = _best_terms(evidence * striking / np.where(kinds == BODY, 3, 1))
    this_week = ((past.ages[chosen] <= 7) & (np.arange(DEPTH) < sizes[:, None])).sum(axis=1)

    all_reasons = []
    for row, label, word, size, total, week, last, tie, posted in zip(
        chosen.tolist(),
        labels,
        words,
        sizes.tolist(),
        past.totals[chosen].tolist(),
        this_week.tolist(),
        past.ages[chosen, 0].tolist(),
        groups["votes"]["votes"][chosen, TIE].tolist(),
        groups["asking"]["since_post"][chosen].tolist(),
        strict=True,
    ):
        answered = "answered at least" if total > DEPTH else "answered"
        on_topic = "answered at least" if matcher.searched == WINDOW else answered
        reasons = []
        if label in phrases:
            number, since = (
                extracted.term_counts.item(row, label),
                extracted.since_term.item(row, label),
            )
            reasons.append(
                f"{on_topic} {count(number, 'question')} {phrases[label]}, the last {ago(since)}"
            )
        if tie:
            reasons.append("has answered this asker before")
        if word in phrases and len(reasons) < 2:
            number = extracted.term_counts.item(row, word)
            reasons.append(f"{on_topic} {count(number, 'question')} {phrases[word]}")
        if not reasons and 0 < week < size:  # Or a regular would read just like a newcomer.
            reasons.append(f"{answered} {count(size, 'question')} in all")
        if week:
            verb = answered if week == size else "answered"
            reasons.append(
                f"{verb} {count(week, 'question')} in the past week, the last {ago(last)}"
            )
        elif size:
            reasons.append(f"{answered} {count(size, 'question')} in all, the last {ago(last)}")
        else:
            reasons.append(f"last posted {ago(posted)}")
        all_reasons.append(reasons)
    return all_reasons


def _restricted_terms(extractor: FeatureExtractor, chosen: np.ndarray, terms: int) -> np.ndarray:
    """For each person, the terms whose count would give away what a restricted question says."""
    restricted, past = extractor.index.restricted.rows, extractor.histories
    marks = np.zeros((len(chosen), terms), bool)
    if restricted.any():
        private = restricted[past.threads[chosen]] & (np.arange(DEPTH) < past.sizes[chosen, None])
        bits = np.bitwise_or.reduce(past.shared[chosen] * private, axis=1)
        marks[:] = (bits[:, None] >> np.arange(terms, dtype=np.uint64)) & 1
    return marks


def _best_terms(evidence: np.ndarray) -> list[int]:
    return np.where(evidence.max(axis=1) > 0, evidence.argmax(axis=1), -1).tolist()


def _phrase(question: Question, place: int, kind: int) -> str:
    category, tags = labels_of(question)
    if kind == CATEGORY:
        return f"in {category}"
    if kind == TAG:
        return f"tagged {tags[place - 1]}"
    text = text_of(question.body if kind in (BODY, BODY_AGAIN) else question.title).lower()[
        place : place + 40
    ]
    word = text[: word_end(code_points([text])[0], 0, len(text))]
    if len(word) < 3 and word.isascii():  # Such as "an", which tells a reader nothing.
        return ""
    return f"with the word “{word}”" if len(word) < STEM else f"with words like “{word}”"
