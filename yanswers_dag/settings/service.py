"""The `[service]` section of the settings."""

from pydantic import Field

from yanswers_dag.settings.section import Section


class ServiceSettings(Section):
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    # How often to look for a new build.
    reload_seconds: float = Field(2, gt=0)
    # `/health` says stale when a live site's newest post is older than this.
    stale_days: float = Field(7, gt=0)
