"""Sparse vectors of hashed features, one per mention or pair, built one template at a time."""

from typing import NamedTuple

import numpy as np

from nnre_allennlp.perceptron.compiled import Compiled
from nnre_allennlp.perceptron.hashing import combine_hashes, hash_strings

_combine_hashes = Compiled(combine_hashes)

Ranges = tuple[np.ndarray, np.ndarray]
"""A start and an end for each example. A range that ends before it starts is empty."""


class SparseFeatures(NamedTuple):
    """Example i has the features `bounds[i]:bounds[i + 1]`."""

    bounds: np.ndarray
    hashes: np.ndarray
    values: np.ndarray


class _Template(NamedTuple):
    name: np.uint64
    rows: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return len(self.rows) * np.maximum(2 * (self.ends - self.starts) - 1, 0)


class FeatureBuilder:
    """Builds the features of `example_count` examples, starting with a bias.

    `rows` always has shape (attributes, items), where items are words or chunks.
    """

    def __init__(self, example_count: int) -> None:
        self._example_indices = np.arange(example_count)
        self._templates: list[_Template] = []
        self._weights: list[float] = []
        self.add_features("bias", np.zeros(example_count, np.uint64))

    def add_ngrams(self, name: str, rows: np.ndarray, ranges: Ranges, weight: float = 1.0) -> None:
        """Add the template `name` with `weight`: the unigrams and bigrams of `rows` in `ranges`."""
        arrays = map(np.ascontiguousarray, (rows, *ranges))  # or numba would compile again
        self._templates.append(_Template(hash_strings([name])[0], *arrays))
        self._weights.append(weight)

    def add_features(self, name: str, rows: np.ndarray, where: np.ndarray | bool = True) -> None:
        """Add the template `name`: one feature per row of `rows` for each example in `where`."""
        self.add_ngrams(
            name, np.atleast_2d(rows), (self._example_indices, self._example_indices + where)
        )

    def add_path(
        self, name: str, row: np.ndarray, ranges: Ranges, seeds: np.ndarray | int = 0
    ) -> None:
        """Add the template `name`: each of `ranges` in `row`, after its `seeds`, as one feature."""
        paths = np.full(len(self._example_indices), seeds, np.uint64)
        _hash_paths(*map(np.ascontiguousarray, (row, *ranges)), paths)
        self.add_features(name, paths)

    def build(self) -> SparseFeatures:
        """Return the vectors. A template's weight, not its size, determines its part of the norm.

        Each vector has norm 1 if no feature repeats, which is the unit of the margins.
        """
        counts = np.array(
            [template.counts for template in self._templates]
        ).T  # (examples, templates)
        values = np.array(self._weights) / np.sqrt(np.maximum(counts, 1))
        values /= np.sqrt((counts * values**2).sum(axis=1, keepdims=True))
        bounds = np.append(0, counts.sum(axis=1).cumsum())
        hashes = np.empty(bounds[-1], np.uint64)
        cursors = bounds[:-1].copy()
        for template in self._templates:
            _write_ngrams(*template, cursors, hashes)
        return SparseFeatures(
            bounds, hashes, np.repeat(values.astype(np.float32).ravel(), counts.ravel())
        )


@Compiled
def _write_ngrams(
    name: np.uint64,
    rows: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    cursors: np.ndarray,
    hashes: np.ndarray,
) -> None:
    for example in range(len(starts)):
        cursor = cursors[example]
        for attribute in range(len(rows)):
            template_hash = _combine_hashes(name, np.uint64(attribute))
            for i in range(starts[example], ends[example]):
                hashes[cursor] = unigram = _combine_hashes(template_hash, rows[attribute, i])
                cursor += 1
                if i + 1 < ends[example]:
                    hashes[cursor] = _combine_hashes(unigram, rows[attribute, i + 1])
                    cursor += 1
        cursors[example] = cursor


@Compiled
def _hash_paths(row: np.ndarray, starts: np.ndarray, ends: np.ndarray, paths: np.ndarray) -> None:
    for example in range(len(starts)):
        for i in range(starts[example], ends[example]):
            paths[example] = _combine_hashes(paths[example], row[i])
