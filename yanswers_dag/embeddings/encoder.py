"""Sentence embeddings of questions, from a pretrained model that runs on this machine."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from yanswers_dag.embeddings.encoder_files import MODEL_FILE, NEEDS_EXTRA, TOKENIZER_FILE
from yanswers_dag.errors import YanswersError

# A question's start tells what it is about, and the time to encode it grows with its length.
MOST_CHARS, MOST_TOKENS = 1000, 96
# An embedding is kept in bytes, scaled so that this is their root mean square.
SPREAD = 16


def passage(category: str, tags: Sequence[str], title: str, body: str) -> str:
    text = f"{title} {' '.join(tags or [category])} {body[:MOST_CHARS]}"[:MOST_CHARS]
    return text.encode(errors="replace").decode()


class Encoder:
    def __init__(self, folder: Path) -> None:
        # The runtime reports to its maker unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime
            import tokenizers
        except ModuleNotFoundError:
            raise YanswersError(NEEDS_EXTRA) from None

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._model = onnxruntime.InferenceSession(
            folder / MODEL_FILE, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._model.get_inputs()]
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self.width = len(self.encode("?"))

    def encode(self, text: str) -> np.ndarray:
        """One text at a time: a quantised model's output depends on the rest of its batch."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
        (tokens,) = self._model.run(
            ["last_hidden_state"], {name: given[name] for name in self._inputs}
        )
        mean = tokens[0].mean(axis=0)
        return np.rint(SPREAD * mean / np.sqrt(np.mean(mean**2))).clip(-127, 127).astype(np.int8)

    def encode_all(self, texts: Sequence[str]) -> np.ndarray:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return np.array(list(pool.map(self.encode, texts)), np.int8).reshape(-1, self.width)


def encoder_in(folder: Path) -> Encoder | None:
    return Encoder(folder) if folder.exists() else None
