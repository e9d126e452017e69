import re
import shutil
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
from torch.testing import assert_close

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats import read_documents
from nnre_allennlp.modules.syntax import DumpSyntax, SyntaxSource
from nnre_allennlp.modules.syntax.dump import write_dump
from nnre_allennlp.tokenizer import every_sentence

ROOT = Path(__file__).parents[3]
DUMPED_SENTENCES = [("Omar", "left", "."), ("a b", "\x00", '"é"'), ("a", "b")]
NEW_SENTENCE = ("Lena", "stayed", ".")


@pytest.fixture(scope="module")
def parser(parser_archive):
    return SyntaxSource.from_name(str(parser_archive)).eval()


@pytest.fixture
def dump_path(parser, tmp_path):
    assert write_dump(tmp_path / "states.h5", parser, DUMPED_SENTENCES * 2) == len(DUMPED_SENTENCES)
    return str(tmp_path / "states.h5")


def test_dump_syntax_matches_parser_in_any_order(parser, dump_path):
    assert_close(
        SyntaxSource.from_name(dump_path)(DUMPED_SENTENCES[::-1]), parser(DUMPED_SENTENCES[::-1])
    )


def test_dump_syntax_error_names_missing_sentence(dump_path):
    with pytest.raises(InputError, match=r'lacks the sentence "Lena stayed \."'):
        SyntaxSource.from_name(dump_path)([DUMPED_SENTENCES[0], NEW_SENTENCE])


def test_dump_syntax_parses_missing_sentence_with_fallback_parser(
    parser, parser_archive, dump_path
):
    source = DumpSyntax.from_path(dump_path, parser=str(parser_archive))
    assert_close(
        source([DUMPED_SENTENCES[0], NEW_SENTENCE]), parser([DUMPED_SENTENCES[0], NEW_SENTENCE])
    )


def test_dump_syntax_with_parser_needs_no_dump_after_training(
    parser, parser_archive, dump_path, tmp_path
):
    build_source = partial(
        DumpSyntax.from_path, parser=str(parser_archive), serialization_dir=tmp_path
    )
    with pytest.raises(InputError, match="no such dump"):
        build_source(str(tmp_path / "later.h5"))
    build_source(dump_path)
    assert_close(build_source(str(tmp_path / "later.h5"))([NEW_SENTENCE]), parser([NEW_SENTENCE]))


def test_dump_syntax_rejects_mismatched_parser(dump_path, spacy_pipeline):
    with pytest.raises(InputError, match=r'(?=.*by "spaCy)(?=.*by "biaffine)'):
        DumpSyntax.from_path(dump_path, parser=str(spacy_pipeline))


def test_dump_syntax_rejects_parser_different_from_training(dump_path, tmp_path):
    SyntaxSource.from_name(dump_path, serialization_dir=tmp_path / "run")
    other_path = str(shutil.copy(dump_path, tmp_path / "other.h5"))
    with h5py.File(other_path, "r+") as file:
        file.attrs["parser"] = "another"
    with pytest.raises(InputError, match=r'by "another", but the model\'s syntax came from'):
        SyntaxSource.from_name(other_path, serialization_dir=tmp_path / "run")


@pytest.mark.parametrize(
    ("corrupt_file", "message"),
    [
        (lambda file: file.attrs.update(width=7), "a width of 7, but states of shape"),
        (lambda file: file.attrs.update(format_version=2), "format_version is 2, not 1"),
        (lambda file: file.attrs.update(tag_count=1), "not below tag_count"),
        (lambda file: file["tags"].resize((2,)), "tags of shape"),
        (lambda file: file["states"].__setitem__(0, np.nan), "not finite"),
        (lambda file: file.pop("states"), "'states' doesn't exist"),
    ],
)
def test_dump_syntax_rejects_malformed_file(dump_path, corrupt_file, message):
    with h5py.File(dump_path, "r+") as file:
        corrupt_file(file)
    with pytest.raises(InputError, match=message):
        SyntaxSource.from_name(dump_path)(DUMPED_SENTENCES)


@pytest.mark.parametrize("has_trees", [True, False])
def test_dump_syntax_trees_match_parser(has_trees, parser, parser_archive, dump_path):
    if not has_trees:
        with h5py.File(dump_path, "r+") as file:
            del file.attrs["dependency_count"], file["heads"], file["dependencies"]
    sentences = [NEW_SENTENCE, *DUMPED_SENTENCES[::-1]]
    source = DumpSyntax.from_path(dump_path, parser=str(parser_archive))
    assert_close(source.parse_trees(sentences), parser.parse_trees(sentences))
    assert bool(DumpSyntax.from_path(dump_path).dependency_count) == has_trees


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("heads", [2, 1, 0], "do not form a tree"),
        ("heads", [0, 2, 1], "do not form a tree"),
        ("heads", [0, 1, 4], "do not form a tree"),
        ("heads", [0, 1, -1], "do not form a tree"),
        ("dependencies", [0, 0, 999], "not below dependency_count"),
    ],
)
def test_dump_syntax_rejects_malformed_tree(dump_path, name, values, message):
    with h5py.File(dump_path, "r+") as file:
        file[name][:3] = values
    with pytest.raises(InputError, match=message):
        SyntaxSource.from_name(dump_path).parse_trees(DUMPED_SENTENCES)


def test_documented_example_writes_valid_dump(tmp_path, monkeypatch):
    def encode(words):
        return np.array([[position, len(word)] for position, word in enumerate(words)], dtype=float)

    manual = (ROOT / "docs" / "syntax.md").read_text(encoding="utf-8")
    shutil.copy(ROOT / "fixtures" / "train.jsonl", tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {"encode": encode})

    source = SyntaxSource.from_name("states.h5")
    assert (source.get_output_dim(), source.get_tag_count()) == (2, 0)
    sentences = list(every_sentence(read_documents("train.jsonl"), "en"))
    for words, syntax in zip(sentences, source(sentences), strict=True):
        assert syntax.states.tolist() == encode(words).tolist()
