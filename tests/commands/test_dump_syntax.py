import pytest
from torch.testing import assert_close

from nnre_allennlp.cli import main
from nnre_allennlp.modules.syntax import SyntaxSource


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts.jsonl").write_text('{"text": "Omar left. Lena stayed. Omar left."}\n')


@pytest.mark.parametrize("fixture", ["parser_archive", "spacy_pipeline"])
def test_dump_syntax_writes_each_sentence_once(fixture, request, capsys):
    parser = str(request.getfixturevalue(fixture))
    assert main(["dump-syntax", parser, "texts.jsonl", "-o", "states.h5"]) == 0
    assert "Wrote 2 distinct sentences" in capsys.readouterr().err
    sentences = [("Lena", "stayed", "."), ("Omar", "left", ".")]
    assert_close(
        SyntaxSource.from_name("states.h5")(sentences), SyntaxSource.from_name(parser)(sentences)
    )


def test_dump_syntax_failure_preserves_previous_dump(parser_archive, tmp_path):
    (tmp_path / "states.h5").write_text("previous")
    arguments = [str(parser_archive), "texts.jsonl", "absent.jsonl", "-o", "states.h5"]
    assert main(["dump-syntax", *arguments]) == 1
    assert (tmp_path / "states.h5").read_text() == "previous"


def test_dump_syntax_rejects_wrong_suffix(parser_archive, capsys):
    assert main(["dump-syntax", str(parser_archive), "texts.jsonl", "-o", "states"]) == 1
    assert "must end in .h5" in capsys.readouterr().err


@pytest.mark.parametrize("fixture", ["parser_archive", "spacy_pipeline"])
def test_dump_syntax_reads_a_whitespace_token(fixture, request, tmp_path):
    record = '{"tokens": ["Omar", "\\u00a0", "left"]}\n'
    (tmp_path / "texts.jsonl").write_text(record)
    parser = str(request.getfixturevalue(fixture))
    assert main(["dump-syntax", parser, "texts.jsonl", "-o", "states.h5"]) == 0
    (syntax,) = SyntaxSource.from_name("states.h5").read([("Omar", "", "left")])
    assert len(syntax.states) == 3
