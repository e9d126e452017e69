import datetime
import decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats import read_documents, write_documents
from tests.support.small_models import FIXTURES, read_records


def test_parquet_rows_equal_records(tmp_path):
    records = read_records(FIXTURES / "dev.jsonl")
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "dev.parquet", row_group_size=7)
    assert list(read_documents(tmp_path)) == list(read_documents(FIXTURES / "dev.jsonl"))


def test_parquet_encodes_non_json_values_as_text(tmp_path):
    columns = {
        "text": pa.array(["Ada"]).dictionary_encode(),
        "seen": pa.array([1], pa.timestamp("ns")),
        "price": [decimal.Decimal("1.50")],
        "source": [{"day": datetime.date(2020, 1, 2), "hash": b"\xff", "page": None}],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    [document] = read_documents(tmp_path / "a.parquet")
    assert document.text == "Ada"
    assert document.extra == {
        "seen": "1970-01-01 00:00:00.000000001",
        "price": "1.50",
        "source": {"day": "2020-01-02", "hash": "/w==", "page": None},
    }


def test_parquet_reports_unsupported_input(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"text": [b"Ada"]}), path)
    with pytest.raises(InputError, match='"text" holds bytes'):
        list(read_documents(path))
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        list(read_documents(path))
    with pytest.raises(InputError, match="only `nnre predict` writes Parquet"):
        write_documents([], path)
