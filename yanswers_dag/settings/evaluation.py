"""The `[evaluation]` section of the settings."""

from typing import Annotated

from pydantic import Field

from yanswers_dag.settings.section import Section


class EvaluationSettings(Section):
    # Scorers from outside the package, each as MODULE:NAME.
    methods: list[str] = Field([])
    # The models learn from this share of the questions, and are tested on the later ones.
    split: float = Field(0.8, gt=0, lt=1)
    max_questions: int = Field(10_000, ge=1)
    # An answer that comes later than this after its question is no hit.
    horizon_days: float = Field(7, gt=0, allow_inf_nan=False)
    # A question that is still unanswered is routed again after each of these waits.
    wait_hours: list[Annotated[float, Field(gt=0, allow_inf_nan=False)]] = Field([24])
