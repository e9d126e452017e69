import gzip

import pytest

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.analysis.lexicon import Lexicon, read_lexicon_entries

ENTRIES = [("São Paulo", "city"), ("Washington, D.C.", "city")]
TSV_TEXT = "São Paulo\tcity\nWashington, D.C.\tcity\n"


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.tsv", TSV_TEXT.encode()),
        ("a.tsv.gz", gzip.compress(TSV_TEXT.encode(), mtime=0)),
        ("a.txt", TSV_TEXT.replace("\n", "\t\t\r\n\r\n").encode("utf-8-sig")),
        ("a.txt", '# places\n São\xa0 Paulo \t city\r"Washington, D.C."\tcity'.encode()),
        ("a.CSV", 'São Paulo,city\n,\n"Washington, D.C.",city\n'.encode()),
        ("a.csv", f"# places\n{TSV_TEXT}".replace("\t", ";").encode()),
        ("a.csv", TSV_TEXT.encode()),
        ("a.csv", 'São\tPaulo,city\n"Washington, D.C.",city\n'.encode()),
    ],
    ids=[
        "plain",
        "gzip",
        "Windows",
        "irregular whitespace",
        "csv",
        "semicolons",
        "tabs",
        "embedded tab",
    ],
)
def test_read_lexicon_entries_accepts_common_format_variants(name, contents, tmp_path):
    (tmp_path / name).write_bytes(contents)
    assert read_lexicon_entries(tmp_path / name, "utf-8") == ENTRIES


def test_read_lexicon_entries_keeps_punctuation_without_class_column(tmp_path):
    (tmp_path / "a.txt").write_text('Paris, Texas\n"Ike" Eisenhower\n#metoo\n', encoding="utf-16")
    phrases = [phrase for phrase, _ in read_lexicon_entries(tmp_path / "a.txt", "utf-16")]
    assert phrases == ["Paris, Texas", '"Ike" Eisenhower', "#metoo"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"Oslo\tcity\nRome\tcity\t3\n", "a.tsv, line 2: there are 3 columns"),
        (b"Oslo\tcity\n\tcity\n", "a.tsv, line 2: the phrase is missing"),
        (b"Oslo\tcity\n\nRome city\n", "a.tsv, line 3: the phrase has no class"),
        (b"Oslo;city\nRome;city\n", 'a.tsv: every line has ";"'),
        (b"city\tOslo\ncity\tRome\n", "a.tsv: .* columns seem swapped"),
        (b"\n# nothing\n", "a.tsv: the lexicon is empty"),
        (TSV_TEXT.encode("cp1252"), "a.tsv: the file is not in utf-8"),
    ],
)
def test_read_lexicon_entries_reports_error_location(contents, message, tmp_path):
    (tmp_path / "a.tsv").write_bytes(contents)
    with pytest.raises(InputError, match=message):
        read_lexicon_entries(tmp_path / "a.tsv", "utf-8")


@pytest.mark.parametrize(
    ("words", "lemmas", "expected"),
    [
        ("in New York City", "", [(1, 4, "city")]),
        ("NEW YORK Stock New", "", [(0, 2, "state")]),
        ("bush Bush BUSH", "", [(0, 1, "plant"), (1, 2, "person"), (2, 3, "plant")]),
        ("St. Louis St . Louis", "", [(0, 2, "city"), (2, 5, "city")]),
        ("vice presidents", "vice president", [(0, 2, "person")]),
        ("在 北 京 北京", "", [(1, 3, "city"), (3, 4, "city")]),
        ("O ’Hare", "", [(0, 2, "city")]),
        ("bu sh", "", []),
    ],
)
def test_find_phrases_returns_longest_match_for_any_tokenization(words, lemmas, expected):
    entries = [("New York", "state"), ("bush", "plant"), ("Bush", "person"), ("Bush", "brand")]
    entries += [("vice president", "person"), ("New York Stock Exchange", "company")]
    entries += [(phrase, "city") for phrase in ("New York City", "St. Louis", "O'Hare", "北京")]
    assert Lexicon(entries).find_phrases(words.split(), lemmas.split()) == expected
