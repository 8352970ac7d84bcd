"""Who is asked about each waiting question."""

import dagster as dg
from pydantic import Field

from yanswers_dag.defs.code_version import code_version
from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.defs.steps import shown, step
from yanswers_dag.home import Home
from yanswers_dag.moments import parse_moment
from yanswers_dag.store.builds import Build

COLUMNS = ("question_id", "title", "user_id", "name", "probability", "status")


class InviteConfig(dg.Config):
    as_of: str | None = Field(
        default=None,
        description="Plan as if it were this time, such as 2027-03-25T14:30. Nothing is sent.",
    )


def _invite(home: Home, router: Build, as_of: str | None) -> dg.MaterializeResult:
    from yanswers_dag.invitations.invite import invite

    moment = parse_moment(as_of) if as_of else None
    result = invite(home, send=False if moment else None, as_of=moment, router=router)
    plan = [
        {name: getattr(line, name) for name in COLUMNS} | {"reasons": "; ".join(line.reasons)}
        for line in result.invitations
    ]
    metadata = shown({**result.summary, "made_up": router.summary["made_up"], "plan": plan})
    if result.fault:
        raise dg.Failure(result.fault, metadata=metadata)
    return dg.MaterializeResult(metadata=metadata)


def invitations_asset(deployment: Deployment) -> dg.AssetsDefinition:
    @dg.asset(
        **deployment.declaration("invitations", "results"),
        ins={"router": dg.AssetIn(deployment.key("router"))},
        deps=[deployment.key("raw_crawl")],
        code_version=code_version(_invite),
    )
    def invitations(
        context: dg.AssetExecutionContext, config: InviteConfig, router: Build
    ) -> dg.MaterializeResult:
        """Who is asked about each waiting question. Only a plan, unless the settings name a channel
        and say `send = true`."""
        with step(context, deployment) as home:
            return _invite(home, router, config.as_of)

    return invitations
