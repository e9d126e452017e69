import gzip

import pytest

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.resources.glove import read_glove

TEXT = "the 0.5 -1\ncafé 2e-1 3\n"


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("glove.txt", TEXT.encode()),
        ("glove.txt.gz", gzip.compress(TEXT.encode())),
        ("windows.txt", TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("fasttext.vec", ("2 2\n" + TEXT.replace("\n", " \n")).encode()),
        ("tabs.txt", (TEXT.replace(" ", "\t") + "\n").encode()),
    ],
)
def test_read_glove_accepts_common_format_variants(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents)
    words, vectors = read_glove(tmp_path / name)
    assert words == ["the", "café"]
    assert vectors.ravel().tolist() == pytest.approx([0.5, -1, 0.2, 3])


def test_read_glove_accepts_words_with_spaces(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("1\xa01/2 1 2\n. . . 3 4\n", encoding="utf-8")
    assert read_glove(path)[0] == ["1\xa01/2", ". . ."]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"a 1 2\nb 1\n", "line 2: expected 2 values as in the first vector, got 1"),
        (b"a 1 2\nb 1 2 3\n", "line 2: expected 2 values .* got 3"),
        (b"a 1,5 2\n", 'line 1: "1,5" is not a number'),
        (b"a nan 2\n", "line 1: a value is not finite"),
        (b"a,1,2\n", "line 1: the line has no space"),
        (b"\n", "has no vectors"),
        (b"1 2\na \x80\xff", "not UTF-8 text"),
    ],
)
def test_read_glove_rejects_malformed_file(tmp_path, contents, message):
    (tmp_path / "glove.txt").write_bytes(contents)
    with pytest.raises(InputError, match=message):
        read_glove(tmp_path / "glove.txt")
