"""The `[files]` section of the settings."""

from yanswers_dag.section import Section


class FileSettings(Section):
    pass
