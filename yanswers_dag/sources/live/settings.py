"""The `[crawl]` section of the settings."""

from yanswers_dag.section import Section


class CrawlSettings(Section):
    pass
