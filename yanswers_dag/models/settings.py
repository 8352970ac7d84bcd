"""The `[cascade]` and `[ranker]` sections of the settings."""

from typing import Annotated

from pydantic import Field

from yanswers_dag.section import Section


class CascadeSettings(Section):
    # The number of clusters at each level.
    clusters: list[Annotated[int, Field(ge=1, le=1000)]] = Field([50, 5], min_length=1)


class RankerSettings(Section):
    # A sentence-embedding model: a folder, or a name on the Hugging Face hub.
    embeddings: str | None = None
