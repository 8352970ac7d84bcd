"""What the service takes and gives. The OpenAPI description is made from these."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from yanswers_dag.models.registry import DEFAULT, MODELS
from yanswers_dag.retrieval.experts import Expert
from yanswers_dag.retrieval.threads import Thread

MAX_POSTS = 1_000
MAX_PEOPLE = 1_000
MAX_FOUND = 100
EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)
# Enough for a wrong clock, and too little for local time sent as if it were UTC.
CLOCK_DRIFT = timedelta(minutes=30)


def _plausible(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment < EARLIEST:
        raise ValueError(f"is before {EARLIEST.year}")
    if moment > datetime.now(UTC) + CLOCK_DRIFT:
        raise ValueError("is in the future (a time without an offset is UTC)")
    return moment.astimezone(UTC)


Time = Annotated[datetime, AfterValidator(_plausible)]
Id = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
]
Line = Annotated[str, Field(max_length=2_000)]
Text = Annotated[str, Field(max_length=200_000)]
Tags = Annotated[list[Line], Field(max_length=100)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Asking(_Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"title": "Which hops suit an IPA?", "k": 5}]}
    )

    title: Line
    body: Text | None = None
    category: Line | None = None
    tags: Tags = []


class SimilarRequest(_Asking):
    """The options of `yanswers similar`."""

    k: int = Field(5, ge=1, le=MAX_FOUND, description="How many threads.")


class RouteRequest(_Asking):
    """The options of `yanswers route`."""

    asker: Id | None = Field(None, description="The asker's user id. They are never named.")
    k: int | None = Field(None, ge=1, le=MAX_PEOPLE, description="How many people; 5 by default.")
    chance: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Instead of k: the smallest pool with this chance of holding an answerer.",
    )
    method: Literal[tuple(MODELS)] = DEFAULT  # type: ignore[valid-type]
    spare_core: bool = Field(
        False, description="Leave out the few who gave half of the last 90 days' answers."
    )

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if self.k is not None and self.chance is not None:
            raise ValueError("give k or chance, not both")
        return self


class SuggestedPerson(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    user_id: str
    name: str
    probability: float = Field(description="That they answer unasked, given that someone does.")
    reasons: list[str]


class _Reply(BaseModel):
    as_of: datetime
    notes: list[str] = Field(description="What a reader should know, such as that data is old.")


class Routed(_Reply):
    suggestions: list[SuggestedPerson]


class Similar(_Reply):
    threads: list[Thread]


class Experts(_Reply):
    experts: list[Expert]


class Waiting(BaseModel):
    threads: list[dict[str, Any]] = Field(description="As from `yanswers waiting --json`.")
    as_of: datetime


class PostedQuestion(_Request):
    question_id: Id
    asked_at: Time
    asker_id: Id | None = None
    category: Line | None = None
    tags: Tags | None = None
    title: Line | None = None
    body: Text | None = Field(None, description="Plain text.")
    asker_name: Line | None = None
    url: Line | None = None
    closed: bool | None = None
    restricted: bool | None = Field(None, description="If true, it is never sent to anyone.")
    pinned: bool | None = None


class PostedAnswer(_Request):
    answer_id: Id
    question_id: Id
    user_id: Id | None = Field(description="Null for a deleted or unknown user.")
    answered_at: Time
    accepted: bool | None = None
    accepted_at: Time | None = None
    body: Text | None = Field(None, description="Plain text.")
    user_name: Line | None = None
    links: Annotated[list[Id], Field(max_length=100)] | None = Field(
        None, description="The ids of the earlier questions that it links to."
    )


_THREAD: dict[str, Any] = {
    "questions": [
        {"question_id": "90001", "asked_at": "2024-12-31T09:00:00Z", "title": "Flat stout"}
    ],
    "answers": [
        {
            "answer_id": "90002",
            "question_id": "90001",
            "user_id": "7",
            "answered_at": "2024-12-31T09:20:00Z",
        }
    ],
}


class PostsRequest(_Request):
    """New posts, or new versions of known ones, with the ids that the site gives them.

    A field that is left out, or null, keeps the value that it had.
    """

    model_config = ConfigDict(json_schema_extra={"examples": [_THREAD]})

    questions: list[PostedQuestion] = Field([], max_length=MAX_POSTS)
    answers: list[PostedAnswer] = Field([], max_length=MAX_POSTS)


class Stored(BaseModel):
    questions: int
    answers: int


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(
        description="Stale: the newest build could not be loaded, or a live site's newest post "
        "is older than `service.stale_days`."
    )
    build: str
    model_fitted_at: datetime
    model_age_seconds: int
    data_ends_at: datetime
    data_age_seconds: int
    made_up: bool


class Refusal(BaseModel):
    detail: str
