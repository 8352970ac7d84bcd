"""Where a sentence encoder's files come from. Asking that imports no data library."""

import re
from dataclasses import dataclass
from pathlib import Path

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home

# In a model's folder, as on the Hugging Face hub.
MODEL_FILE, TOKENIZER_FILE = "onnx/model_quantized.onnx", "tokenizer.json"
FILES = TOKENIZER_FILE, MODEL_FILE
# The copy in a build.
ENCODER_FOLDER = "encoder"
NEEDS_EXTRA = 'ranker.embeddings needs an extra: in the checkout, pip install ".[embeddings]"'
SETTING = "yanswers.toml: ranker.embeddings"
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


@dataclass(frozen=True)
class Pretrained:
    """The model that the settings name: a folder, or else a name on the Hugging Face hub."""

    name: str
    folder: Path | None = None
    # The sizes and times of the folder's files, which change when its model is replaced.
    stamps: tuple[tuple[int, int], ...] = ()


def find_model(home: Home, name: str | None) -> Pretrained | None:
    if not name:
        return None
    folder = home.path / Path(name).expanduser()
    if folder.is_dir():
        if missing := [file for file in FILES if not (folder / file).is_file()]:
            raise YanswersError(f"{SETTING}: the folder {folder} lacks {' and '.join(missing)}.")
        stats = [(folder / file).stat() for file in FILES]
        return Pretrained(name, folder, tuple((s.st_size, s.st_mtime_ns) for s in stats))
    # A mistyped folder must not fetch a stranger's model of that name.
    if not _HUB_NAME.fullmatch(name) or folder.parent.exists():
        raise YanswersError(
            f"{SETTING}: there is no folder {folder}. Name a model's folder, or a model on the "
            "Hugging Face hub as owner/name."
        )
    return Pretrained(name)
