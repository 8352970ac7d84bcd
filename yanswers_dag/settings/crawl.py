"""The `[crawl]` section of the settings."""

from pydantic import Field

from yanswers_dag.settings.section import Section


class CrawlSettings(Section):
    # What to crawl. No `categories` means every public one.
    categories: list[str] = Field(default_factory=list)
    restricted_categories: list[str] = Field(default_factory=list)
    history_days: int | None = Field(None, ge=1)
    bots: list[str] = Field(default_factory=list)

    # How often. `None` leaves the choice to each kind of site.
    every_minutes: int = Field(15, ge=1, le=1440)
    recheck_threads: int | None = Field(None, ge=0)
    reread_days: int = Field(14, ge=1)
    reread_hours: float = Field(24, ge=0)
    sweep_days: float = Field(30, gt=0, le=36_500)
    max_deleted_share: float = Field(0.25, ge=0, le=1)
    save_seconds: float = Field(30, ge=0)

    requests_per_second: float | None = Field(None, gt=0)
    timeout_seconds: float = Field(30, gt=0, le=3600)
    max_wait_seconds: float = Field(120, ge=0, le=86_400)
    stackexchange_api: str = "https://api.stackexchange.com/2.3"
    github_api: str = "https://api.github.com/graphql"
