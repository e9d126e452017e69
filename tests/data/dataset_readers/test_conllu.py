import gzip

import pytest

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.data.dataset_readers.conllu import Tree, read_trees

TEXT = """\
# text = Ivo's in New York
1-2 Ivo's _ _ _ _ _ _ _ _
1 Ivo _ PROPN _ _ 3 nsubj:outer _ _
2 's _ AUX _ _ 3 cop _ _
2.1 living _ VERB _ _ _ _ 0:root _
3 New~York _ PROPN _ _ 0 root _ _

1 # _ SYM _ _ 0 root _ _
""".replace(" ", "\t").replace("~", " ")


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("plain.conllu", TEXT.encode()),
        ("packed.conllu.gz", gzip.compress(TEXT.encode())),
        ("windows.conllu", TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("spaced.conllu", ("# newdoc\n\n" + TEXT.replace("\n\n", "\n\t\t\n\n")).encode()),
    ],
)
def test_read_trees_yields_syntactic_words(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents)
    assert list(read_trees(tmp_path / name)) == [
        Tree(
            ("Ivo", "'s", "New York"),
            ["PROPN", "AUX", "PROPN"],
            [3, 3, 0],
            ["nsubj", "cop", "root"],
        ),
        Tree(("#",), ["SYM"], [0], ["root"]),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3\tcop", "4\tcop", "line 4: HEAD is 4"),
        ("3\tcop", "2\tcop", "line 4: HEAD is 2"),
        ("3\tcop", "_\tcop", "line 4: The parser learns from"),
        ("3\tcop", "three\tcop", "line 4: HEAD is three"),
        ("\tcop", "", "line 4: CoNLL-U has 10 columns"),
        ("\n\n", "\n", "line 7: ID is 1, expected 4"),
        (TEXT, "", "has no sentences"),
    ],
)
def test_read_trees_reports_invalid_line(tmp_path, old, new, message):
    (tmp_path / "bad.conllu").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=message):
        list(read_trees(tmp_path / "bad.conllu"))
