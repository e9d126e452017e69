import csv
import io
from datetime import datetime

import openpyxl
import pytest

from nnre_allennlp import InputError
from nnre_allennlp.formats import ReadOptions, Report
from nnre_allennlp.formats.reading import read_texts
from nnre_allennlp.formats.records import to_record

TEXT = '"Yes," said Zoë Okoro; she joined\nNorthwind in May.'
ROWS = [["key", "body", "date"], ["007", TEXT, "2024-05-01"]]
EXPECTED = {"id": "007", "text": TEXT, "key": "007", "body": TEXT, "date": "2024-05-01"}


def read_records(path, **settings):
    return list(map(to_record, read_texts(path, ReadOptions(**settings), Report())))


@pytest.mark.parametrize(
    ("name", "delimiter", "prefix"),
    [("a.csv", ",", ""), ("a.csv", ";", "\ufeff"), ("a.csv", "|", "sep=|\n"), ("a.tsv", "\t", "")],
)
def test_csv_dialects_give_same_record(write, name, delimiter, prefix):
    csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerows([*ROWS, ["", "", ""]])
    assert read_records(write(name, prefix + buffer.getvalue()), id_key="key") == [EXPECTED]


def test_xlsx_gives_same_record_as_csv(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ROWS[0], [], ["007", TEXT, datetime(2024, 5, 1)]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert read_records(tmp_path / "a.xlsx", id_key="key") == [EXPECTED]


def test_tsv_keeps_literal_quotation_marks(write):
    (record,) = read_records(write("a.tsv", 'n\ttext\n1\t"Yes," she said.\n'))
    assert record == {"id": "a:2", "text": '"Yes," she said.', "n": "1"}


def test_selected_keys_lose_no_value(write):
    path = write("a.jsonl", [{"id": 1, "text": "x", "title": "Ada", "body": "Tom", "key": 2}])
    (record,) = read_records(path, text_key=["title", "body"], id_key="key")
    assert (record["id"], record["text"]) == (2, "Ada\n\nTom")
    assert (record["input_id"], record["input_text"]) == (1, "x")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"n,title,body\n1,{'Ada ' * 9},{'Tom ' * 9}\n", "columns title, body. Choose"),
        ("Ada joined Northwind in May.\nTom left.\n", "first row holds a sentence"),
        ("Report\nn,text\n1,Ada\n", "Delete any title"),
        ("text\nAda, Tom\n", "row 2: the row has more fields"),
        ('text\n"Ada\nTom\n', "invalid quoting"),
        ("text,head,tail\na,b,c\n", "head, tail look like annotations"),
    ],
)
def test_ambiguous_table_names_cause(write, read, content, message):
    with pytest.raises(InputError, match=message):
        read(write("a.csv", content))
