"""A question with its answers and their authors, as every site's JSON is turned into one."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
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
    answers: list[Answer] = field(default_factory=list)
    people: dict[str, Person] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)

    @classmethod
    def asked_by(cls, asker: Person | None, category_id: str, question: Question) -> "WholeThread":
        """`None` is a deleted or unknown user, here and in `add`."""
        if not asker:
            return cls(category_id, question)
        question = replace(question, asker_id=asker.user_id, asker_name=asker.name)
        return cls(category_id, question, people={asker.user_id: asker})

    def add(self, author: Person | None, answer: Answer) -> None:
        """A bot's reply is counted, and is not an answer."""
        if author:
            self.people[author.user_id] = author
            answer = replace(answer, user_id=author.user_id, user_name=author.name)
        if is_bot(author):
            self.skip(LeftOut.BOT)
        else:
            self.answers.append(answer)

    def skip(self, reason: LeftOut) -> None:
        self.skipped[str(reason)] += 1

    def links_in(self, text: str | None, link: str) -> list[str]:
        """The other threads that a reply links to. The pattern `link` captures a thread's id."""
        found = re.findall(link, text or "", re.IGNORECASE | re.ASCII)
        return [i for i in dict.fromkeys(found) if i != self.question.question_id]


def is_bot(person: Person | None) -> bool:
    return person is not None and person.status == "bot"


def is_among(name: str | None, names: Iterable[str]) -> bool:
    return name is not None and name.casefold() in map(str.casefold, names)
