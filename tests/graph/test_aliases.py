import pytest

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.graph import read_aliases


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'alias,name\nNW,"Northwind, Ltd."\n'),
        ("a.csv", 'NW, "Northwind, Ltd."'),
        ("a.csv", "\ufeffAlias;Name\r\nNW;Northwind, Ltd.\r\n;\r\n"),
        ("a.csv", "NW;Northwind, Ltd."),
        ("a.csv", 'name,alias\n"Northwind, Ltd.",NW\n'),
        ("a.tsv", "NW\tNorthwind, Ltd.\n\n"),
        ("a.json", '{"NW": "Northwind, Ltd."}'),
        ("a.json", '{"Northwind, Ltd.": ["NW"]}'),
    ],
)
def test_read_aliases_accepts_saved_variants(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_aliases(tmp_path / name) == {"NW": "Northwind, Ltd."}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "a,b\nc,d,e\n", "line 2: expected 2 cells"),
        ("a.csv", "a,b\nA,c\n", "both 'b' and 'c'"),
        ("a.csv", "a,b\nb,c\n", "both 'b' and 'c'"),
        ("a.json", '{"a": "b", "a": "c"}', "both 'b' and 'c'"),
        ("a.json", '{"a": 1}', "expected"),
        ("a.json", '[["a", "b"]]', "expected"),
        ("a.json", '{"a":\n', "line 2: invalid JSON"),
    ],
)
def test_read_aliases_rejects_invalid_files(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_aliases(tmp_path / name)
