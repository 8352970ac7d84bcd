"""The templates of the report and of the desk's pages, which show users' text as text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from yanswers_dag.reports import wording


def templates_of(package: str) -> Environment:
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["say"] = wording
    return templates
