"""A question with its answers and their authors, as every site's JSON is turned into one."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from yanswers_dag.posts import Answer, Person, Question


class LeftOut(StrEnum):
    """Why something that a site shows is not a question or an answer."""

    BOT = "written by a bot or the system"
    REMOVED = "hidden or deleted"
    NOTICE = "a whisper or a moderator's notice"
    PRIVATE = "a private message or an unlisted topic"
    NO_FIRST_POST = "a topic without its first post"
    PULL_REQUEST = "a pull request"


@dataclass
class WholeThread:
    """The question's `category` is filled in later, by whoever knows the categories' names."""

    category_id: str
    question: Question
    # A link to another thread of the site. It captures that thread's id.
    link: re.Pattern[str]
    answers: list[Answer] = field(default_factory=list)
    people: dict[str, Person] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    # If not, `question` is only a stand-in, and is not stored. The home may have the real one.
    has_question: bool = True

    @classmethod
    def asked_by(
        cls, asker: Person | None, category_id: str, question: Question, link: str
    ) -> "WholeThread":
        """`None` is a deleted or unknown user, here and in `add`."""
        thread = cls(category_id, question, re.compile(f"(?ai){link}"))
        if asker:
            thread.question = replace(question, asker_id=asker.user_id, asker_name=asker.name)
            thread.people[asker.user_id] = asker
        return thread

    def add(
        self,
        author: Person | None,
        post_id: int | str,
        posted_at: datetime,
        body: str | None,
        accepted: bool | None = None,
        accepted_at: datetime | None = None,
        markup: str | None = None,
    ) -> None:
        """A bot's reply is counted, and is not an answer. `markup` has links that `body` lacks."""
        if author:
            self.people[author.user_id] = author
        if is_bot(author):
            self.skip(LeftOut.BOT)
            return
        question_id, links = self.question.question_id, self.link.findall(markup or body or "")
        answer = Answer(
            answer_id=str(post_id),
            question_id=question_id,
            user_id=author.user_id if author else None,
            user_name=author.name if author else None,
            answered_at=posted_at,
            accepted=accepted,
            accepted_at=accepted_at if accepted else None,
            body=body,
            links=links and [i for i in dict.fromkeys(links) if i != question_id],
        )
        self.answers.append(answer)

    def skip(self, reason: LeftOut) -> None:
        self.skipped[str(reason)] += 1


def is_bot(person: Person | None) -> bool:
    return person is not None and person.status == "bot"


def is_among(name: str | None, names: Iterable[str]) -> bool:
    return name is not None and name.casefold() in map(str.casefold, names)
