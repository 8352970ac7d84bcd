"""The `[pipeline]` section of the settings."""

from yanswers_dag.section import Section


class PipelineSettings(Section):
    pass
