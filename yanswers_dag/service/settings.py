"""The `[service]` section of the settings."""

from yanswers_dag.section import Section


class ServiceSettings(Section):
    pass
