import re

import pytest

from yanswers_dag.invitations.outcomes import Invitee, Outcomes
from yanswers_dag.invitations.trial import Group, Trial
from yanswers_dag.reports.figures import Gap
from yanswers_dag.reports.sections import invitations

HOUR = 3600


def group(questions, answered, by_core=0):
    """Answered in ten hours, or still waiting after twenty."""
    waits = (10 * HOUR,) * answered + (20 * HOUR,) * (questions - answered)
    return Group(questions, answered, by_core, waits)


def said(shown):
    return shown.reason if isinstance(shown, Gap) else shown.caption + shown.note


@pytest.mark.parametrize(
    ("figure", "invited", "held_back", "finding"),
    [
        # (61/102 - 41/102) ± 1.96 * sqrt(2 * 61/102 * 41/102 / 102) = 0.196 ± 0.135.
        ("effect", group(100, 60), group(100, 40), r"Inviting helps.*between \+6 and \+33"),
        ("effect", group(100, 10), group(100, 40), "did worse"),
        # It takes 2.8² * 0.5 * 0.5 / (0.8 * 0.2) / 0.1² = 1,225 questions, and there are 50.
        ("effect", group(40, 20), group(10, 5), "No clear effect.*20 a week.*59 more weeks"),
        ("effect", group(2000, 1000), group(500, 250), "No clear effect.*enough questions"),
        # -2 ± 1.96 * sqrt(2 * 24 / 99) = -2 ± 1.4 hours.
        (
            "effect_on_waits",
            group(100, 60),
            group(100, 40),
            "shortens.*14 hours.*16 hours.*-3 and -1",
        ),
        ("effect_on_waits", group(20, 11), group(20, 10), "No clear effect"),
        ("effect_on_waits", group(3, 3), group(1, 0), "Too few"),
        ("effect_on_core", group(100, 60, 15), group(100, 40, 30), "spares the core.*25%.*75%"),
        ("effect_on_core", group(100, 6, 1), group(100, 4, 2), "No clear effect"),
        ("effect_on_core", group(3, 3), group(1, 0), "both groups need"),
    ],
)
def test_an_effect_of_inviting_is_claimed_only_on_evidence(figure, invited, held_back, finding):
    assert re.search(finding, said(getattr(invitations, figure)(Trial(invited, held_back, 20))))


def test_without_a_hold_back_the_report_says_how_to_get_one():
    outcomes = Outcomes(1, 0, 0, group(1, 0), [Invitee("7", None, 1, 0)], None)
    assert "set hold_back" in said(invitations.figures(outcomes)[1])
