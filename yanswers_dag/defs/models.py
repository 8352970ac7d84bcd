"""The models, and the router that serves them."""

import dagster as dg

from yanswers_dag.defs.stage import built, stage, table


@dg.asset(deps=["question_features"], kinds={"scikitlearn"})
def cascade(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The paper's method: k-means within k-means on the fifteen features, with each cluster's
    answerers. Fitted on all the data."""
    from yanswers_dag.pipeline.learn import fit_cascade

    with stage(context) as home:
        return built(fit_cascade(home))


@dg.asset(deps=["questions", "answers"], kinds={"numpy"})
def ranker_features(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The ranker's examples: the candidates for past questions, each described as of the moment
    before the question, and whether they answered."""
    from yanswers_dag.pipeline import learn

    with stage(context) as home:
        return built(learn.ranker_features(home))


@dg.asset(deps=[ranker_features], kinds={"numpy"})
def ranker(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The supervised model that gives each candidate a calibrated chance of answering."""
    from yanswers_dag.pipeline.learn import fit_ranker

    with stage(context) as home:
        return built(fit_ranker(home))


@dg.asset(
    deps=["raw_crawl", cascade, ranker],
    # Routing need not wait for the evaluation and the report.
    op_tags={"dagster/priority": 1, "dagster-celery/priority": 6},
)
def router(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """What `yanswers route` and the service load: the latest models, and everyone's activity up
    to the last post crawled. Brought up to date without a refit."""
    from yanswers_dag.pipeline.learn import update_router

    with stage(context) as home:
        return built(update_router(home))


@dg.asset(deps=[router])
def invitations(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """Who is asked about each waiting question. Only a plan, unless the settings name a channel
    and say `send = true`."""
    from yanswers_dag.invitations.invite import invite

    with stage(context) as home:
        result = invite(home)
    columns = ("question_id", "title", "user_id", "name", "probability", "status")
    rows = [{name: getattr(one, name) for name in columns} for one in result.invitations]
    metadata = {**result.summary, "preview": table(rows)}
    if result.fault:
        raise dg.Failure(result.fault, metadata=metadata)
    return dg.MaterializeResult(metadata=metadata)
