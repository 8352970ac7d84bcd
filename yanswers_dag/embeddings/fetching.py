"""Copies a pretrained sentence encoder into a build."""

import logging
import shutil
from pathlib import Path

from yanswers_dag.embeddings.encoder import Encoder
from yanswers_dag.embeddings.encoder_files import (
    ENCODER_FOLDER,
    FILES,
    NEEDS_EXTRA,
    SETTING,
    Pretrained,
)
from yanswers_dag.errors import YanswersError

log = logging.getLogger(__name__)


def fetch_encoder(model: Pretrained, folder: Path) -> None:
    for file in FILES:
        target = folder / ENCODER_FOLDER / file
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(model.folder / file if model.folder else _download(model, file), target)
    try:
        Encoder(model.folder or folder / ENCODER_FOLDER)
    except YanswersError:
        raise
    except Exception as error:  # Neither library has a class of errors of its own to catch.
        raise YanswersError(
            f"{SETTING}: {model.name} is not a sentence encoder. One of {' and '.join(FILES)} "
            f"does not load: {error}"
        ) from None


def _download(model: Pretrained, file: str) -> str:
    try:
        from huggingface_hub import hf_hub_download  # An optional extra.
    except ModuleNotFoundError:
        raise YanswersError(NEEDS_EXTRA) from None
    log.info(f"Fetching {file} of {model.name}")
    try:
        return hf_hub_download(model.name, file)
    except Exception as error:  # Those of a bad name, the network and the hub share no class.
        raise YanswersError(
            f"{SETTING}: the home has no folder {model.name}, and the Hugging Face hub gave no "
            f"{file} for it: {error}"
        ) from None
