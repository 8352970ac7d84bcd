"""Tells the people who run yanswers that something is wrong."""

import os

from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.channels.team import TEAM_URL_VARIABLE, TeamChannel
from yanswers_dag.invitations.messages import Message
from yanswers_dag.invitations.record import Status


def tell_team(subject: str, body: str) -> None:
    """Does nothing if no team channel is set up."""
    if url := os.environ.get(TEAM_URL_VARIABLE, "").strip():
        outcome = TeamChannel(url).post(Message(subject, body))
        if outcome.status is Status.FAILED:
            raise YanswersError(f"The team channel could not be told: {outcome.detail}")
