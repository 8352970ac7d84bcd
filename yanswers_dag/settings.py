"""Reads the home's `yanswers.toml`. Each section is defined beside the code that uses it."""

import tomllib

from pydantic import ValidationError

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.settings import InvitationSettings
from yanswers_dag.models.settings import CascadeSettings
from yanswers_dag.pipeline.settings import PipelineSettings
from yanswers_dag.section import Section
from yanswers_dag.service.settings import ServiceSettings
from yanswers_dag.sources.files.settings import FileSettings
from yanswers_dag.sources.live.settings import CrawlSettings


class Settings(Section):
    files: FileSettings = FileSettings()
    crawl: CrawlSettings = CrawlSettings()
    cascade: CascadeSettings = CascadeSettings()
    pipeline: PipelineSettings = PipelineSettings()
    invitations: InvitationSettings = InvitationSettings()
    service: ServiceSettings = ServiceSettings()


def load_settings(home: Home) -> Settings:
    path = home.settings_file
    if not path.exists():
        return Settings()
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise YanswersError(f"{path}: {'; '.join(faults)}") from None
    except ValueError as error:
        raise YanswersError(f"{path}: {error}") from None
