"""The `[invitations]` section of the settings."""

from typing import Literal, Self

from pydantic import Field, model_validator

from yanswers_dag.settings.section import Section

CENTURY_IN_DAYS = 36_500
DAILY_CAP, WEEKLY_CAP = 3, 7


class InvitationSettings(Section):
    channel: Literal["team", "discourse", "email"] | None = None
    # Whether the `invitations` asset sends. The command line sends only with --send.
    send: bool = False
    # The forum for private messages, if the home was filled from files and not by crawling it.
    discourse_url: str | None = None
    email_from: str | None = None
    # A home with no live site to ask sends only if its newest post is this recent.
    max_data_age_hours: float = Field(24, gt=0, le=24 * CENTURY_IN_DAYS)
    how_to_stop: str | None = Field(None, min_length=1, max_length=300)

    # Unset, it is the community's usual wait.
    min_age_minutes: float | None = Field(None, ge=0)
    max_age_days: float = Field(7, gt=0, le=CENTURY_IN_DAYS)
    people_per_round: int = Field(3, ge=1, le=20)
    rounds: int = Field(2, ge=1)
    hours_between_rounds: float = Field(24, gt=0, le=24 * CENTURY_IN_DAYS)
    daily_cap: int = Field(DAILY_CAP, ge=0)
    # Unset, it is WEEKLY_CAP, or seven days' worth of a daily cap that has been raised.
    weekly_cap: int | None = Field(None, ge=0)
    min_chance: float = Field(0.005, ge=0, le=1)
    core_share: float = Field(0.07, ge=0, le=1)
    quiet_hours: bool = True
    silent_days: float = Field(90, gt=0, le=CENTURY_IN_DAYS)
    hold_back: float = Field(0, ge=0, lt=1)

    @model_validator(mode="after")
    def _leaves_time_to_wait(self) -> Self:
        if (self.min_age_minutes or 0) >= self.max_age_days * 24 * 60:
            raise ValueError("min_age_minutes must be shorter than max_age_days")
        return self
