"""The hold-back as a randomised trial: what inviting changes, and when that will be known."""

import hashlib
import math
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

# A wait is counted up to this length, so that questions which nobody answers count too.
LONGEST_WAIT = timedelta(days=7)
# A verdict is due once a gain of this size in the share answered would show four times in five.
GAIN_TO_DETECT = 0.10
_Z_95, _Z_POWER = 1.96, 0.84


def is_held_back(question_id: str, share: float) -> bool:
    """A fair draw with the same result in a plan as in the run that sends it."""
    digest = hashlib.sha256(f"hold back {question_id}".encode()).digest()
    return int.from_bytes(digest[:8]) < share * 2**64


@dataclass(frozen=True)
class Group:
    """One side of the draw."""

    questions: int
    answered: int
    # Of those answered, how many had their first answer from the core.
    by_core: int
    # Each question's wait for its first answer, in seconds: so far, and at most LONGEST_WAIT.
    waits: tuple[float, ...]

    @property
    def mean_wait(self) -> float:
        return float(np.mean(self.waits))


@dataclass(frozen=True)
class Trial:
    """Each interval is at 95%, of the invited side's figure less that of the side held back."""

    invited: Group
    held_back: Group
    questions_a_week: float

    def answered_interval(self) -> tuple[float, float]:
        return _difference([(side.answered, side.questions) for side in self.sides])

    def core_interval(self) -> tuple[float, float]:
        return _difference([(side.by_core, side.answered) for side in self.sides])

    def wait_interval(self) -> tuple[float, float] | None:
        """In seconds. None until each side has enough questions for a normal approximation."""
        if min(len(side.waits) for side in self.sides) < 10:
            return None
        variance = sum(np.var(side.waits, ddof=1) / len(side.waits) for side in self.sides)
        change, margin = self.invited.mean_wait - self.held_back.mean_wait, _Z_95 * variance**0.5
        return change - margin, change + margin

    def weeks_to_verdict(self) -> int:
        """At the pace and in the proportion that questions have been drawn so far."""
        drawn = self.invited.questions + self.held_back.questions
        held = self.held_back.questions / drawn
        # Drawn towards a half, so that a few questions cannot make the verdict look close.
        share = (self.invited.answered + self.held_back.answered + 10) / (drawn + 20)
        spread = share * (1 - share) / (held * (1 - held))
        needed = spread * ((_Z_95 + _Z_POWER) / GAIN_TO_DETECT) ** 2
        return max(0, math.ceil((needed - drawn) / self.questions_a_week))

    @property
    def sides(self) -> tuple[Group, Group]:
        return self.invited, self.held_back


def _difference(counts: list[tuple[int, int]]) -> tuple[float, float]:
    """Agresti and Caffo's interval for the difference of two shares: sound for small groups."""
    hits, sizes = np.array(counts).T
    shares = (hits + 1) / (sizes + 2)
    margin = _Z_95 * math.sqrt((shares * (1 - shares) / (sizes + 2)).sum())
    return max(shares[0] - shares[1] - margin, -1), min(shares[0] - shares[1] + margin, 1)
