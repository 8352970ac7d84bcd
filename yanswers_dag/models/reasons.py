"""Says why each person was named, with evidence that they could check: threads, dates, counts."""

import re
from datetime import UTC, datetime

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.text import BODY, CATEGORY, TAG, TITLE, TITLE_AGAIN
from yanswers_dag.index.tokenised import DAY, Tokenised, labels_of, text_of
from yanswers_dag.plurals import count
from yanswers_dag.posts import Question
from yanswers_dag.retrieval.matching import MATCHED_TERMS, WINDOW, Matches, weight_of
from yanswers_dag.retrieval.stop_words import is_stop
from yanswers_dag.retrieval.threads import hidden_categories

_UNITS = (
    ("year", 365, 730),
    ("month", 30, 60),
    ("day", 1, 1),
    ("hour", 1 / 24, 1 / 24),
    ("minute", 1 / 1440, 1 / 1440),
)
# A reader judges a thread by its title, so it is cited only if that has this share of the weight
# of the question's title. Words from the question's body make up a little of it.
LEAST_CLOSENESS, FROM_BODY = 0.62, 0.06
LONGEST_TITLE = 100
# A word in more than this share of the questions names no subject.
COMMON = 0.3
# Two words side by side are a subject once this many titles that someone answered have them so.
LEAST_TITLES = 3
_TWO_WORDS = re.compile(r"(?<![\w-])[^\W_]{2,}[ -]([^\W_]{2,})(?![\w-])")
EVIDENCE = np.dtype(
    [
        ("total", "i4"),
        ("week", "i4"),
        ("last_at", "f8"),
        ("closest", "i4"),
        ("closest_at", "f8"),
        ("subject", "i4"),  # One of the query's terms: a label, or the first of two words.
        ("on_subject", "i4"),
        ("subject_at", "f8"),
    ]
)


def ago(days: float) -> str:
    for unit, length, least in _UNITS:
        if days >= least:
            return f"{count(int(days / length), unit)} ago"
    return "moments ago"


def reasons_for(
    question: Question,
    tokenised: Tokenised,
    index: PostIndex,
    query: Query,
    matches: Matches,
    people: np.ndarray,
) -> list[list[str]]:
    """One to three reasons for each person."""
    terms, frequency = tokenised.terms[:MATCHED_TERMS], matches.frequency[:MATCHED_TERMS]
    idf = np.log((matches.searched + 1) / np.maximum(frequency, 1))
    passed_over = (frequency == 0) & (query.terms[:MATCHED_TERMS] >= 0)
    is_common = passed_over | (frequency > COMMON * matches.searched)
    idf[(is_common & (terms["kind"] > TAG)) | is_stop(terms["key"])] = 0
    subjects = _subjects(question, terms, idf > 0)
    evidence = np.zeros(len(people), EVIDENCE)
    _gather(
        index.answers_by.arrays,
        index.answers.store,
        index.timelines.store,
        index.questions.store,
        index.terms.store,
        index.term_kinds.store,
        hidden_categories(index, query.category if question.restricted else -1),
        matches.shared,
        index.question_rows.find(tokenised.questions["key"])[0],
        query,
        idf,
        np.uint64(sum(1 << term for term in subjects)),
        people,
        evidence,
    )

    def since(moment: float, answers: int) -> str:
        return "the last " * (answers > 1) + ago((query.now - moment) / DAY)

    all_reasons = []
    for total, week, last_at, closest, closest_at, subject, number, subject_at in evidence.tolist():
        reasons = []
        if closest_at:
            title = " ".join(index.catalogue[closest][1].split())
            title = title if len(title) <= LONGEST_TITLE else title[: LONGEST_TITLE - 1] + "…"
            day = datetime.fromtimestamp(closest_at, UTC)
            reasons.append(f"answered “{title}” on {day.day} {day:%B %Y}")
        if number:
            # In a large community, older questions were not searched.
            noun = "recent question" if matches.searched == WINDOW else "question"
            reasons.append(
                f"answered {count(number, noun)} {subjects[subject]}, {since(subject_at, number)}"
            )
        if total:
            lately = f"{week:,} in the past week" if 1 < week < total else since(last_at, total)
            activity = f"answered {count(total, 'question')} in all, {lately}"
            reasons.append(activity if reasons or not week else f"active lately: {activity}")
        all_reasons.append(reasons or ["has posted here, but not answered yet"])
    return all_reasons


def _subjects(question: Question, terms: np.ndarray, telling: np.ndarray) -> dict[int, str]:
    """What the question could be said to be about, by the place of the term that starts it."""
    category, tags = labels_of(question)
    title, subjects = text_of(question.title), {}
    places, kinds = terms["place"].tolist(), terms["kind"].tolist()
    telling_title = [
        place if kind in (TITLE, TITLE_AGAIN) and tells else -1
        for place, kind, tells in zip(places, kinds, telling.tolist(), strict=True)
    ]
    for term, (place, kind) in enumerate(zip(places, kinds, strict=True)):
        # Where the category is just the first tag, the tag says the same in the site's own terms.
        if kind == CATEGORY and category not in tags:
            subjects[term] = f"in {category}"
        elif kind == TAG:
            subjects[term] = f"tagged {tags[place - 1]}"
        elif kind == BODY:
            break
        elif telling_title[term] >= 0:
            words = _TWO_WORDS.match(title, place)
            if words and telling_title[term + 1 : term + 2] == [words.start(1)]:
                subjects[term] = f"about “{words[0]}”"
    return subjects


@kernel
def _gather(
    answers_by: tuple,
    answers: np.ndarray,
    timelines: np.ndarray,
    questions: np.ndarray,
    terms: np.ndarray,
    kinds: np.ndarray,
    hidden: np.ndarray,
    shared: np.ndarray,
    itself: int,
    query: Query,
    idf: np.ndarray,
    subjects: np.uint64,
    people: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """Walks back through each person's answers. Sets of the query's terms are bits."""
    one, labels, title = np.uint64(1), np.uint64(0), np.uint64(0)
    weights, whole = np.zeros(len(idf), np.float32), 1e-9
    for t in range(len(idf)):
        if query.kinds[t] <= TAG:
            labels |= one << np.uint64(t)
        elif idf[t] and query.kinds[t] in (TITLE, TITLE_AGAIN):
            title |= one << np.uint64(t)
            whole += idf[t]
    for t in range(len(idf)):
        if idf[t] and query.kinds[t] > TAG:
            weights[t] = idf[t] / whole if title >> np.uint64(t) & one else FROM_BODY
    counts, latest = np.zeros(len(idf), np.int32), np.zeros(len(idf))
    for p in range(len(people)):
        found, start, best = evidence[p], answers_by[0][people[p]].start, LEAST_CLOSENESS
        counts[:], end = 0, start + len(before(answers_by, people[p], answers, query.now))
        for step in timelines[start:end][::-1]:
            if step.place == NOT_COUNTED:
                continue
            found.total += 1
            found.week += query.now - step.at <= 7 * DAY
            found.last_at = max(found.last_at, step.at)
            bits = shared[step.thread]
            if not bits & (labels | title) or step.thread == itself:
                continue
            thread, has = questions[step.thread], bits & labels & subjects
            if len(hidden) and terms[thread.first_term] in hidden:
                continue
            # Reading a title is slow, so first see whether it could matter.
            may_pair = bits & (bits >> one) & title & subjects
            if may_pair or weight_of(bits & title, weights) > 0.7 * best:
                span = slice(thread.first_term, thread.first_term + thread.terms)
                in_title, pairs = _in_title(terms[span], kinds[span], query.terms, bits)
                has |= pairs & subjects
                closeness = weight_of(in_title, weights)
                # One word in common may be chance, unless it is all that the title has.
                mine = in_title & title
                if closeness > best and mine and (mine & (mine - one) or mine == title):
                    # An older thread must be clearly closer to be cited instead.
                    best, found.closest, found.closest_at = 1.1 * closeness, step.thread, step.at
            while has:
                t = trailing_zeros(has)  # type: ignore[call-arg]
                latest[t] = latest[t] if counts[t] else step.at
                counts[t] += 1
                has &= has - one
        strength = 0.0  # Many answers on a rare subject say most.
        for t in range(len(idf)):
            enough = query.kinds[t] <= TAG or counts[t] >= LEAST_TITLES
            this = np.log(counts[t] + 1.0) * idf[t] * enough
            if this > strength:
                strength, found.subject = this, t
                found.on_subject, found.subject_at = counts[t], latest[t]


@kernel
def _in_title(
    theirs: np.ndarray, kinds: np.ndarray, ours: np.ndarray, shared: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """Our terms that a thread's title has, and those that our next term also follows there."""
    one, found, pairs, previous = np.uint64(1), np.uint64(0), np.uint64(0), np.uint64(0)
    for i in range(len(theirs)):
        if kinds[i] > TAG and kinds[i] not in (TITLE, TITLE_AGAIN):
            break
        bit, rest = np.uint64(0), shared
        while rest:
            if ours[trailing_zeros(rest)] == theirs[i]:  # type: ignore[call-arg]
                bit = rest & ~(rest - one)
            rest &= rest - one
        found, pairs, previous = found | bit, pairs | previous & (bit >> one), bit
    return found, pairs
