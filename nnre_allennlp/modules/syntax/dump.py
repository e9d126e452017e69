"""Reading and writing of HDF5 syntax dumps. docs/syntax.md specifies the format."""

import json
from collections.abc import Iterable
from itertools import batched
from pathlib import Path

import h5py
import numpy as np
import torch
from more_itertools import unique_everseen

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.encoders.tree_lstm import Tree, compute_depths
from nnre_allennlp.modules.syntax.sentence_cache import Sentence
from nnre_allennlp.modules.syntax.source import ParserSignature, Syntax, SyntaxSource

FORMAT_VERSION = 1
WRITE_BATCH_SIZE = 512
TREE_DATASETS = ("heads", "dependencies")


def write_dump(path: Path, source: SyntaxSource, sentences: Iterable[Sentence]) -> int:
    """Write the syntax of the distinct `sentences` from `source` to `path`; return their count."""
    with h5py.File(path, "w") as dump:
        dump.attrs.update(source.signature._asdict(), format_version=FORMAT_VERSION)
        width = source.get_output_dim()
        dump.create_dataset("sentences", (0,), h5py.string_dtype(), maxshape=(None,))
        dump.create_dataset("states", (0, width), "f4", maxshape=(None, width), chunks=(64, width))
        dump.attrs["dependency_count"] = source.dependency_count
        for name in ("tags", *(TREE_DATASETS if source.dependency_count else ())):
            dump.create_dataset(name, (0,), "i4", maxshape=(None,))
        distinct_sentences = unique_everseen(filter(None, sentences))
        for batch in batched(distinct_sentences, WRITE_BATCH_SIZE, strict=False):
            states, tags = zip(*source(batch), strict=True)
            _append_rows(dump["sentences"], np.array(list(map(json.dumps, batch)), dtype=object))
            _append_rows(dump["states"], torch.cat(states).cpu().numpy())
            _append_rows(dump["tags"], torch.cat(tags).cpu().numpy())
            if source.dependency_count:
                heads, dependencies = zip(*source.parse_trees(batch), strict=True)
                _append_rows(dump["heads"], torch.cat(heads).numpy())
                _append_rows(dump["dependencies"], torch.cat(dependencies).numpy())
        return len(dump["sentences"])


def _append_rows(dataset: h5py.Dataset, rows: np.ndarray) -> None:
    dataset.resize(len(dataset) + len(rows), axis=0)
    dataset[-len(rows) :] = rows


class SyntaxDump:
    """A read-only mapping from sentence to `Syntax`. Only the sentence index is held in memory.

    Raises:
        InputError: If the file `path` is malformed, on opening or on lookup.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if not h5py.is_hdf5(path):
            raise self._create_error("it is not an HDF5 file")
        try:
            self._read_index(h5py.File(path, "r"))
        except InputError:
            raise
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise self._create_error(str(error)) from error

    def __contains__(self, sentence: Sentence) -> bool:
        return sentence in self._first_rows

    def __getitem__(self, sentence: Sentence) -> Syntax:
        rows = self._get_rows(sentence)
        states = self._states[rows].astype(np.float32)
        tags = np.zeros(len(sentence)) if self._tags is None else self._tags[rows]
        if not np.isfinite(states).all():
            raise self._create_error(f"the states of {json.dumps(sentence)} are not finite")
        if self._tags is not None and not 0 <= tags.min() <= tags.max() < self.signature.tag_count:
            raise self._create_error(f"a tag of {json.dumps(sentence)} is not below tag_count")
        return Syntax(torch.from_numpy(states), torch.from_numpy(tags.astype(np.int64)))

    def read_tree(self, sentence: Sentence) -> Tree:
        """Return the tree of `sentence`, in a dump whose `dependency_count` is positive."""
        rows = self._get_rows(sentence)
        heads, dependencies = (
            torch.from_numpy(dataset[rows].astype(np.int64)) for dataset in self._tree_datasets
        )
        if not 0 <= heads.min() <= heads.max() <= len(sentence) or compute_depths(heads).min() < 0:
            raise self._create_error(f"the heads of {json.dumps(sentence)} do not form a tree")
        if not 0 <= dependencies.min() <= dependencies.max() < self.dependency_count:
            raise self._create_error(
                f"a dependency of {json.dumps(sentence)} is not below dependency_count"
            )
        return Tree(heads, dependencies)

    def _get_rows(self, sentence: Sentence) -> slice:
        start = self._first_rows[sentence]
        return slice(start, start + len(sentence))

    def _read_index(self, file: h5py.File) -> None:
        attributes = file.attrs
        if (version := attributes["format_version"]) != FORMAT_VERSION:
            raise self._create_error(f"its format_version is {version}, not {FORMAT_VERSION}")
        self.signature = ParserSignature(
            str(attributes["parser"]), int(attributes["width"]), int(attributes.get("tag_count", 0))
        )
        self._first_rows: dict[Sentence, int] = {}
        word_count = 0
        for words in map(json.loads, file["sentences"][:]):
            self._first_rows[tuple(words)] = word_count
            word_count += len(words)

        self._states = file["states"]
        if self._states.shape != (word_count, self.signature.width):
            raise self._create_error(
                f"it has {word_count} words and a width of {self.signature.width}, "
                f"but states of shape {self._states.shape}"
            )

        def open_column(name: str) -> h5py.Dataset:
            if (shape := file[name].shape) != (word_count,):
                raise self._create_error(f"it has {word_count} words, but {name} of shape {shape}")
            return file[name]

        self._tags = open_column("tags") if self.signature.tag_count else None
        self.dependency_count = int(attributes.get("dependency_count", 0))
        self._tree_datasets = list(map(open_column, TREE_DATASETS)) if self.dependency_count else []

    def _create_error(self, reason: str) -> InputError:
        return InputError(
            f"{self.path} is not a valid syntax dump: {reason}.\n"
            "Regenerate it with nnre dump-syntax, or follow the format in docs/syntax.md."
        )
