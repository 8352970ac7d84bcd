"""The `[invitations]` section of the settings."""

from yanswers_dag.section import Section


class InvitationSettings(Section):
    pass
