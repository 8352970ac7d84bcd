"""The topics, for the report and the desk."""

from pathlib import Path

from yanswers_dag.defs.assets.tables import TABLES
from yanswers_dag.defs.stage import AFTER_THE_ROUTER, stage
from yanswers_dag.store.builds import Build, Summary


@stage(group="results", kinds={"duckdb"}, after=list(TABLES), more=AFTER_THE_ROUTER)
def topics(folder: Path, tables: Build) -> Summary:
    """Each category and tag, or phrases from the titles where those say little: its wait, its
    unanswered questions, whom it rests on and who could be recruited."""
    from yanswers_dag.desk.topic_tables import write_topics

    return write_topics(folder, tables)
