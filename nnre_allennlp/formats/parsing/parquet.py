"""Reads the rows of a Parquet file as JSON objects. It needs pyarrow, which is optional."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnre_allennlp.common.errors import InputError, require_extra
from nnre_allennlp.common.file_io import is_regular_file
from nnre_allennlp.formats.parsing.error_collector import ErrorCollector
from nnre_allennlp.formats.parsing.json_fields import JsonObject

if TYPE_CHECKING:
    import pyarrow as pa

ERROR_COLUMN = "nnre_error"
"""The column of predictions that holds why a row could not be used."""
ROW_BATCH_SIZE = 256
_ANNOTATION_COLUMNS = ("entities", "relations")
_TEXT_COLUMNS = ("text", "sentence")


def is_parquet(path: Path) -> bool:
    """Return whether `path` names a Parquet file."""
    return path.suffix.lower() == ".parquet"


def has_signature(path: Path) -> bool:
    """Return whether the input `path` is Parquet, by its name or its first bytes."""
    if is_parquet(path) or not is_regular_file(path):
        return is_parquet(path)
    with path.open("rb") as file:
        return file.read(5) == b"PAR1\x15"


def require_pyarrow() -> None:
    """Raise InputError if pyarrow is not installed."""
    require_extra("parquet", "Parquet", "pyarrow")


def read_rows(path: Path, collector: ErrorCollector) -> Iterator[tuple[str, JsonObject]]:
    """Yield the location and value of each row of `path`, for the reading mode of `collector`."""
    with open_parquet(path) as file:
        _check_texts(path, file.schema_arrow)
        rows = (row for batch in file.iter_batches(ROW_BATCH_SIZE) for row in _decode_rows(batch))
        for row_number, row in enumerate(rows, start=1):
            error = row.pop(ERROR_COLUMN, None)
            if error and not collector.is_predicting:  # Prediction tries the row again.
                row = {"id": row.get("id"), "error": error, "input": json.dumps(row)}
            yield f"{path}, row {row_number}", row


@contextmanager
def open_parquet(path: Path) -> Iterator[pa.parquet.ParquetFile]:
    """Open the Parquet file `path`. A decoding failure within the block raises InputError."""
    require_pyarrow()
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as stream:
        try:
            yield ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(
                f"{path}: this cannot be read as Parquet ({error}). Copy or export it again."
            ) from error


def _check_texts(path: Path, schema: pa.Schema) -> None:
    for field in schema:
        if field.name in _TEXT_COLUMNS and "binary" in str(field.type):
            raise InputError(f'{path}: the column "{field.name}" holds bytes. Cast it to strings.')


def _decode_rows(batch: pa.RecordBatch) -> Iterator[JsonObject]:
    names = batch.schema.names
    columns = map(_decode_column, names, batch.columns, strict=True)
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _decode_column(name: str, column: pa.Array) -> list[Any]:
    from pyarrow import types

    data_type = column.type
    if (
        types.is_string(data_type)
        or types.is_large_string(data_type)
        or types.is_integer(data_type)
    ):
        return column.to_pylist()
    if types.is_timestamp(data_type) or types.is_time(
        data_type
    ):  # Python's types have no nanoseconds
        return column.cast("string").to_pylist()
    # A struct has every field in every row, so there a null means that the key is missing.
    hook = _omit_nulls if name in _ANNOTATION_COLUMNS else None
    return json.loads(json.dumps(column.to_pylist(), default=_encode_as_text), object_hook=hook)


def _omit_nulls(item: JsonObject) -> JsonObject:
    return {key: value for key, value in item.items() if value is not None}


def _encode_as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
