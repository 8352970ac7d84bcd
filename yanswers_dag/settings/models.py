"""The `[cascade]` and `[ranker]` sections of the settings."""

from typing import Annotated

from pydantic import Field, field_validator

from yanswers_dag.settings.section import Section


class CascadeSettings(Section):
    # The number of clusters at each level.
    clusters: list[Annotated[int, Field(ge=1, le=1000)]] = Field([50, 5], min_length=1)


class RankerSettings(Section):
    # A sentence-embedding model: a folder, or a name on the Hugging Face hub.
    embeddings: str | None = None

    @field_validator("embeddings", mode="before")
    @classmethod
    def _a_model_or_off(cls, given: object) -> str | None:
        name = str(given).strip()
        if name.lower() in ("true", "yes", "on", "1"):
            raise ValueError('name a model to turn them on, such as "Xenova/all-MiniLM-L6-v2"')
        return None if name.lower() in ("", "false", "no", "off", "0", "none") else name
