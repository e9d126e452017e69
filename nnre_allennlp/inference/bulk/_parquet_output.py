"""Writes predictions as more columns beside those of the Parquet files that they were made from.

The input's columns are copied in Arrow, so they keep their types. pyarrow is optional, so this
module's name has an underscore, which `--include-package` skips.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.document import MENTION_TYPE_KEY, SYMMETRIC_KEY
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats.parsing.json_fields import JsonObject
from nnre_allennlp.formats.parsing.parquet import ERROR_COLUMN, ROW_BATCH_SIZE, open_parquet

_NUMBER, _TEXT, _SCORE = pa.int64(), pa.string(), pa.float64()
_ENTITY = {
    "start": _NUMBER,
    "end": _NUMBER,
    "label": _TEXT,
    "text": _TEXT,
    "token_start": _NUMBER,
    "token_end": _NUMBER,
    "score": _SCORE,
    MENTION_TYPE_KEY: _TEXT,
}
_RELATION = {
    "head": _NUMBER,
    "tail": _NUMBER,
    "label": _TEXT,
    "head_text": _TEXT,
    "tail_text": _TEXT,
    "score": _SCORE,
}
_PREDICTED = {
    "entities": pa.list_(pa.struct(_ENTITY)),
    "relations": pa.list_(pa.struct(_RELATION)),
    SYMMETRIC_KEY: pa.list_(_TEXT),
    ERROR_COLUMN: _TEXT,
}


class ParquetOutput:
    """Receives one record per row of `inputs`, in order. `keeps_entities` copies that column."""

    def __init__(self, inputs: Sequence[Path], keeps_entities: bool) -> None:
        self._inputs = inputs
        self._replaced = _PREDICTED.keys() - ({"entities"} if keeps_entities else set())
        copied = self._unify_schemas()
        required = {"text": _TEXT, **_PREDICTED}  # the offsets need the text
        self._added = {
            name: data_type for name, data_type in required.items() if name not in copied.names
        }
        self._tables = self._read_tables()
        self._pending_rows = pa.Table.from_batches([], copied)

    @contextmanager
    def open(self, path: Path) -> Iterator[Callable[[list[JsonObject]], None]]:
        """Yield a function that writes records to `path`, which is replaced atomically."""
        schema = self._build_table([]).schema
        with (
            write_atomically(path) as temporary_path,
            ParquetWriter(temporary_path, schema) as writer,
        ):
            yield lambda records: writer.write_table(self._build_table(records))

    def _unify_schemas(self) -> pa.Schema:
        shared = pa.schema([])
        metadata: dict[bytes, bytes] = {}
        for path in self._inputs:
            with open_parquet(path) as file:
                schema = file.schema_arrow
            metadata = (schema.metadata or {}) | metadata  # such as pandas' index and dtypes
            # Another file may lack any column.
            fields = [
                field.with_nullable(True) for field in schema if field.name not in self._replaced
            ]
            try:
                shared = pa.unify_schemas([shared, pa.schema(fields)], promote_options="permissive")
            except pa.ArrowException as error:
                raise InputError(
                    f"{path}: its columns do not fit one table with those before it ({error}). "
                    "Predict it by itself, or use a .jsonl file with -o."
                ) from error
        return shared.with_metadata({k: v for k, v in metadata.items() if k == b"pandas"})

    def _read_tables(self) -> Iterator[pa.Table]:
        for path in self._inputs:
            with open_parquet(path) as file:
                for batch in file.iter_batches(ROW_BATCH_SIZE):
                    table = pa.table(batch)
                    yield table.drop_columns(list(self._replaced & set(table.column_names)))

    def _build_table(self, records: list[JsonObject]) -> pa.Table:
        while len(self._pending_rows) < len(records):
            parts = [self._pending_rows, next(self._tables)]
            self._pending_rows = pa.concat_tables(parts, promote_options="permissive")
        table, self._pending_rows = (
            self._pending_rows[: len(records)],
            self._pending_rows[len(records) :],
        )
        for record in records:
            record[ERROR_COLUMN] = None if "text" in record else record["error"]
        for name, data_type in self._added.items():
            table = table.append_column(
                name, pa.array([record.get(name) for record in records], data_type)
            )
        return table
