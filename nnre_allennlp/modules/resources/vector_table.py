"""An 8-bit quantized table of word vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from spacy.strings import get_string_id

INT8_MAX = 127


@dataclass(frozen=True, eq=False)
class VectorTable:
    """Vectors as int8 values with one scale per row. Several words may share a row.

    A word's key is its spaCy hash, so a pipeline's table converts without its strings. The field
    names are the array names in archives.
    """

    keys: np.ndarray  # (words,), sorted
    rows: np.ndarray  # (words,)
    numbers: np.ndarray  # (rows, dim), int8
    scales: np.ndarray  # (rows, 1)

    @classmethod
    def from_vectors(cls, key_to_row: Mapping[int, int], vectors: np.ndarray) -> VectorTable:
        """Quantize `vectors`, whose rows `key_to_row` indexes. Overwrites them to save memory."""
        keys = np.fromiter(key_to_row, dtype=np.uint64)
        rows = np.fromiter(key_to_row.values(), dtype=np.int32)
        order = keys.argsort()
        scales = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))[:, None] / INT8_MAX
        vectors /= np.where(scales > 0, scales, 1)
        return cls(keys[order], rows[order], np.rint(vectors, out=vectors).astype(np.int8), scales)

    @classmethod
    def load(cls, path: Path) -> VectorTable:
        """Read a table from the .npz file `path`."""
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        """Write the table to the .npz file `path`."""
        np.savez(path, **vars(self))

    def get_vectors(self, words: Sequence[str]) -> np.ndarray:
        """Return (len(words), dim) vectors, falling back to the lowercased word, then to zeros."""
        rows = self._find_rows(words)
        rows = np.where(rows >= 0, rows, self._find_rows([word.lower() for word in words]))
        return self.numbers[rows] * self.scales[rows] * (rows >= 0)[:, None]

    def _find_rows(self, words: Sequence[str]) -> np.ndarray:
        """Return each word's row index, or -1 if it has none."""
        keys = np.fromiter(map(get_string_id, words), dtype=np.uint64)
        indices = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[indices] == keys, self.rows[indices], -1)
