"""The three answers that the report opens with."""

from dataclasses import dataclass

from yanswers_dag.reports import wording as say
from yanswers_dag.reports.community import Community, Totals
from yanswers_dag.reports.sections.routing import Ranking, baselines_best_first


@dataclass(frozen=True)
class Headline:
    question: str
    answer: str
    detail: str


def headlines(community: Community, ranking: Ranking | None) -> list[Headline]:
    return [unanswered(community.totals), wait(community), hits(ranking)]


def unanswered(totals: Totals) -> Headline:
    detail = f"{totals.unanswered:,} of {say.count(totals.questions, 'question')} got no answer."
    share = say.percent(totals.unanswered / max(totals.questions, 1))
    return Headline("How many questions go unanswered?", share, detail)


def wait(community: Community) -> Headline:
    question, first = "How long do askers wait?", community.delays.first_seconds
    if first.empty:
        return Headline(question, "Not known", "Nobody has answered someone else's question yet.")
    if community.totals.whole_days:
        days = first.quantile(0.5, interpolation="lower") / say.DAY
        detail = (
            f"{say.percent((first == 0).mean())} of answered questions get their first answer on "
            "the day they are asked. This data has dates but no times."
        )
        return Headline(question, say.count(days, "day") if days else "Same day", detail)
    detail = (
        "Half of the answered questions get their first answer within this time. "
        f"One in ten waits over {say.duration(first.quantile(0.9))}."
    )
    return Headline(question, say.duration(first.median()), detail)


def hits(ranking: Ranking | None) -> Headline:
    question = "How often do the five people named include one who answered?"
    if ranking is None:
        return Headline(question, "Not known", "There are too few answered questions for a test.")
    ours, simple = (
        ranking["methods"][name]["any"]["hit@5"]
        for name in ("ranker", baselines_best_first(ranking)[0])
    )
    margin = max(1, 100 * (ours["high"] - ours["low"]) / 2)
    detail = (
        f"yanswers names whom to ask. This is its score on {ranking['scored_questions']:,} "
        f"answered questions, give or take {say.count(margin, 'point')}. "
        f"The best simple rule manages {say.percent(simple['mean'])}."
    )
    return Headline(question, say.percent(ours["mean"]), detail)
