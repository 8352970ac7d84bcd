"""The stage that copies the sentence encoder of the settings into the home."""

import logging
import re
import shutil
from pathlib import Path

from yanswers_dag.embeddings.encoder_files import MODEL_FILE, NEEDS_EXTRA, TOKENIZER_FILE
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.models.layout import ENCODER_FOLDER
from yanswers_dag.settings import load_settings
from yanswers_dag.store import builds
from yanswers_dag.store.builds import Build, Summary, fingerprint_of

log = logging.getLogger(__name__)
FILES = TOKENIZER_FILE, MODEL_FILE
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


def fetch_encoder(home: Home) -> Build:
    """An empty build if none is set. A model from the hub is downloaded once, and then stays."""
    name = load_settings(home).ranker.embeddings
    if not name:
        return builds.ensure(home, "encoder", "none", lambda _: {"encoder": None})
    source = home.path / Path(name).expanduser()
    place = f"{home.settings_file}: ranker.embeddings"
    local = source.is_dir()
    # A mistyped folder must not fetch a stranger's model of that name.
    if not local and (not _HUB_NAME.fullmatch(name) or source.parent.exists()):
        raise YanswersError(
            f"{place}: there is no folder {source}. Name a model's folder, or a model on the "
            "Hugging Face hub as owner/name."
        )
    fingerprint = fingerprint_of(name, _stamps(source, place) if local else [])

    def make(folder: Path) -> Summary:
        from yanswers_dag.embeddings.encoder import Encoder

        for file in FILES:
            target = folder / ENCODER_FOLDER / file
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(
                source / file if local else _download(name, file, source, place), target
            )
        try:
            Encoder(source if local else folder / ENCODER_FOLDER)
        except YanswersError:
            raise
        except Exception as error:  # Neither library has a class of errors of its own to catch.
            raise YanswersError(
                f"{place}: {name} is not a sentence encoder. One of {' and '.join(FILES)} "
                f"does not load: {error}"
            ) from None
        return {"encoder": fingerprint}

    return builds.ensure(home, "encoder", fingerprint, make)


def _stamps(source: Path, place: str) -> list[tuple[int, int]]:
    """What changes when the folder's model is replaced."""
    if missing := [file for file in FILES if not (source / file).is_file()]:
        raise YanswersError(f"{place}: the folder {source} lacks {' and '.join(missing)}.")
    stats = [(source / file).stat() for file in FILES]
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats]


def _download(name: str, file: str, source: Path, place: str) -> str:
    try:
        from huggingface_hub import hf_hub_download
    except ModuleNotFoundError:
        raise YanswersError(NEEDS_EXTRA) from None
    log.info(f"Fetching {file} of {name}")
    try:
        return hf_hub_download(name, file)
    except Exception as error:  # Those of a bad name, the network and the hub share no class.
        raise YanswersError(
            f"{place}: there is no folder {source}, and the Hugging Face hub gave no {file} for "
            f"{name}: {error}"
        ) from None


def copy_encoder(build: Build, folder: Path) -> None:
    """A fitted ranker and a router keep their own, whatever the settings say later."""
    if build.summary["encoder"]:
        shutil.copytree(build.path / ENCODER_FOLDER, folder / ENCODER_FOLDER)
