"""Says why each person was named, with evidence that they could check: threads, dates, counts."""

import re
from datetime import UTC, datetime

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel, subkernel
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.text import TAG, TITLE, TITLE_AGAIN
from yanswers_dag.index.tokenised import DAY, Tokenised, labels_of, text_of
from yanswers_dag.plurals import count
from yanswers_dag.posts import Question
from yanswers_dag.retrieval.matching import MATCHED_TERMS, WINDOW, Matches, weight_of
from yanswers_dag.retrieval.stop_words import stop_keys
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
TITLES_READ = 1_000  # Of the threads that someone answered last.
LATELY = 30 * DAY
# A word in more than this share of the questions names no subject.
COMMON = 0.3
# An acronym, or two words side by side, are a subject once this many titles have them.
LEAST_TITLES = 3
_TWO_WORDS = re.compile(r"(?<![\w-])[^\W_]{2,}[ -]([^\W_]{2,})(?![\w-])")
_ACRONYM = re.compile(r"\b[A-Z]{2,6}\b")
EVIDENCE = np.dtype(
    [
        ("total", "i4"),
        ("week", "i4"),
        ("last_at", "f8"),
        ("closest", "i4"),
        ("closest_at", "f8"),
        ("subject", "i4"),  # The query's term: a label, an acronym or the first of two words.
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
    category, tags = labels_of(question)
    title, evidence = text_of(question.title), np.zeros(len(people), EVIDENCE)
    acronyms = _acronyms(title, tokenised.terms)
    _gather(
        index.answers_by.arrays,
        index.answers.store,
        index.timelines.store,
        index.questions.store,
        index.terms.store,
        index.term_kinds.store,
        hidden_categories(index, query.category if question.restricted else -1),
        matches.shared,
        query.now,
        query.terms,
        query.kinds,
        # Where the category is just the first tag, the tag says the same in the site's own terms.
        _idf(
            tokenised.terms,
            query.terms,
            matches.frequency,
            matches.searched,
            stop_keys(),
            category in tags,
        ),
        np.uint64(sum(1 << term for term in acronyms)),
        people,
        evidence,
    )

    def about(term: int) -> str | None:
        _, place, kind = tokenised.terms[term].item()
        if kind <= TAG:
            return f"tagged {tags[place - 1]}" if kind == TAG else f"in {category}"
        if term in acronyms:
            return f"about {acronyms[term]}"
        words = _TWO_WORDS.match(title, place)
        are_adjacent = words and words.start(1) == tokenised.terms["place"][term + 1]
        return f"about “{words[0]}”" if words and are_adjacent else None

    def since(moment: float, answers: int) -> str:
        return "most recently " * (answers > 1) + ago((query.now - moment) / DAY)

    all_reasons = []
    for total, week, last_at, closest, closest_at, subject, number, subject_at in evidence.tolist():
        reasons = []
        if closest_at:
            cited = " ".join(index.catalogue[closest][1].split())
            cited = cited if len(cited) <= LONGEST_TITLE else cited[: LONGEST_TITLE - 1] + "…"
            day = datetime.fromtimestamp(closest_at, UTC)
            reasons.append(f"answered “{cited}” on {day.day} {day:%B %Y}")
        if number and (scope := about(subject)):
            read_all = query.kinds[subject] <= TAG or total <= TITLES_READ
            noun = "question" if read_all and matches.searched < WINDOW else "recent question"
            reasons.append(f"answered {count(number, noun)} {scope}, {since(subject_at, number)}")
        if total:
            lately = f"{week:,} in the past week" if 1 < week < total else since(last_at, total)
            activity = f"answered {count(total, 'question')} in all, {lately}"
            only_active = not reasons and query.now - last_at <= LATELY
            reasons.append(f"active lately: {activity}" if only_active else activity)
        all_reasons.append(reasons or ["has posted here, but not answered yet"])
    return all_reasons


def _acronyms(title: str, terms: np.ndarray) -> dict[int, str]:
    """By term. A title in capitals has none."""
    found = {word.start(): word[0] for word in _ACRONYM.finditer(title)}
    if not found or 2 * sum(map(len, found.values())) > len(title):
        return {}
    places = enumerate(terms[:MATCHED_TERMS].tolist())
    return {
        t: found[at] for t, (_, at, kind) in places if kind in (TITLE, TITLE_AGAIN) and at in found
    }


@kernel
def _idf(
    terms: np.ndarray,
    rows: np.ndarray,
    frequency: np.ndarray,
    searched: int,
    stop: np.ndarray,
    without_category: bool,
) -> np.ndarray:
    """Of each term that was matched, or 0 if it tells a reader nothing."""
    idf = np.zeros(min(len(terms), MATCHED_TERMS))
    for t in range(without_category, len(idf)):
        is_stop = stop[min(np.searchsorted(stop, terms[t].key), len(stop) - 1)] == terms[t].key
        # The matcher gives no frequency for the commonest words.
        is_common = frequency[t] > COMMON * searched or (frequency[t] == 0 and rows[t] >= 0)
        if terms[t].kind <= TAG or not (is_stop or is_common):
            idf[t] = np.log((searched + 1) / max(frequency[t], 1))
    return idf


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
    now: float,
    asked: np.ndarray,
    asked_kinds: np.ndarray,
    idf: np.ndarray,
    acronyms: np.uint64,
    people: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """Walks back through each person's answers. Sets of the query's terms are bits."""
    one, labels, title = np.uint64(1), np.uint64(0), np.uint64(0)
    weights, whole = np.zeros(len(idf), np.float32), 1e-9
    for t in range(len(idf)):
        if idf[t] and asked_kinds[t] <= TAG:
            labels |= one << np.uint64(t)
        elif idf[t] and asked_kinds[t] in (TITLE, TITLE_AGAIN):
            title |= one << np.uint64(t)
            whole += idf[t]
    for t in range(len(idf)):
        if idf[t] and asked_kinds[t] > TAG:
            weights[t] = idf[t] / whole if title >> np.uint64(t) & one else FROM_BODY
    counts, latest = np.zeros(len(idf), np.int32), np.zeros(len(idf))
    for p in range(len(people)):
        found, start, best = evidence[p], answers_by[0][people[p]].start, LEAST_CLOSENESS
        counts[:], end = 0, start + len(before(answers_by, people[p], answers, now))
        total, used = 0, np.uint64(0)
        for at in range(start, end):
            step = timelines[np.uint64(at)]  # Unsigned needs no sign check.
            total, used = total + (step.place != NOT_COUNTED), used | shared[np.uint32(step.thread)]
        found.total, seen, used = total, 0, used & labels
        # Labels are counted over all their answers, so this loop must have no branch to mispredict.
        while used:
            t, number, last = trailing_zeros(used), 0, start  # type: ignore[call-arg]
            for at in range(start, end):
                step = timelines[np.uint64(at)]
                bit = shared[np.uint32(step.thread)] >> t & one
                has_it = (bit != 0) & (step.place != NOT_COUNTED)
                if len(hidden) and has_it:
                    has_it = terms[questions[step.thread].first_term] not in hidden
                number, last = number + has_it, max(last, at * has_it)
            counts[t], latest[t], used = number, timelines[last].at, used & (used - one)
        for at in range(end - 1, start - 1, -1):
            step = timelines[np.uint64(at)]
            counted, is_new = step.place != NOT_COUNTED, now - step.at <= 7 * DAY
            seen += counted
            if seen > TITLES_READ and not is_new:
                break
            found.week += counted & is_new
            found.last_at = max(found.last_at, step.at * counted)
            bits = shared[np.uint32(step.thread)] * np.uint64(counted & (seen <= TITLES_READ))
            has, words = np.uint64(0), bits & title
            # One word in common may be chance, unless it is all that the title has.
            may_be_close = (words & (words - one) != 0) | ((words == title) & (title != 0))
            if not (words & acronyms | np.uint64(may_be_close)):
                continue
            thread = questions[step.thread]
            if len(hidden) and terms[thread.first_term] in hidden:
                continue
            # Reading a title is slow, so first see whether it could matter.
            may_have_subject = words & (acronyms | words >> one)
            if may_have_subject or (may_be_close and weight_of(words, weights) > 0.7 * best):
                span = slice(thread.first_term, thread.first_term + thread.terms)
                in_title, pairs = _in_title(terms[span], kinds[span], asked, bits)
                has = title & (in_title & acronyms | pairs & (title >> one) & ~acronyms)
                closeness, words = weight_of(in_title, weights), in_title & title
                if closeness > best and (words & (words - one) or words == title):
                    # An older thread must be clearly closer to be cited instead.
                    best, found.closest, found.closest_at = (
                        1.1 * float(closeness),
                        step.thread,
                        step.at,
                    )
            while has:
                t = trailing_zeros(has)  # type: ignore[call-arg]
                latest[t] = latest[t] if counts[t] else step.at
                counts[t] += 1
                has &= has - one
        strength = 0.0  # Many answers on a rare subject say most.
        for t in range(len(idf)):
            enough = asked_kinds[t] <= TAG or counts[t] >= LEAST_TITLES
            this = np.log(counts[t] + 1.0) * idf[t] * enough
            if this > strength:
                strength, found.subject = this, t
                found.on_subject, found.subject_at = counts[t], latest[t]


@subkernel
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
