"""What a merge did."""

from collections import Counter
from dataclasses import dataclass, field

# Why rows are left out.
COLLIDING = "id belongs to a different stored post"
ORPHAN = "answer to a question that is not there"
REPEATED = "id given more than once (the last row wins)"
OUTDATED = "older than the stored version of the post"


@dataclass
class Merged:
    # The partition keys of the categories that changed, those left empty included.
    changed: set[str] = field(default_factory=set)
    new_questions: int = 0
    new_answers: int = 0
    updated_questions: int = 0
    updated_answers: int = 0
    deleted_questions: int = 0
    deleted_answers: int = 0
    # Rows that were not used, by reason.
    skipped: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Merged") -> "Merged":
        sums = {n: v + getattr(other, n) for n, v in vars(self).items() if n != "changed"}
        return Merged(self.changed | other.changed, **sums)
