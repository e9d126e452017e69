"""An archive is safe to share."""

import json
import shutil
import tarfile
from collections import Counter

import pytest

import nnre_allennlp
from nnre_allennlp.data.dataset_readers.conllu import read_trees
from tests.support.edited_archives import read_members
from tests.support.small_models import (
    CONFIG,
    FIXTURES,
    read_sample_records,
    run_allennlp,
    train,
    write_records,
)

PRIVATE_NAME = "quillonfeather"


def test_archive_has_sorted_vocabulary_and_no_owner(extractor_archive):
    unknown_token, *words = read_members(extractor_archive)["vocabulary/words.txt"].decode().split()
    assert unknown_token == "@@UNKNOWN@@"
    assert len(words) > 100 and words == sorted(words)
    with tarfile.open(extractor_archive) as tar:
        assert {(member.uname, member.uid, member.mtime) for member in tar} == {("", 0, 0)}


@pytest.mark.parametrize("recipe", ["transformer", "perceptron"])
def test_archive_omits_paths_names_and_unused_words(recipe, encoders, parser_archive, tmp_path):
    home = tmp_path / PRIVATE_NAME
    shutil.copytree(encoders["roberta"], home / "encoder")
    (home / "places.txt").write_text("Oslo\n")
    records = [*read_sample_records(3), {"text": PRIVATE_NAME, "entities": [], "relations": []}]
    corpus = write_records(home / "train.jsonl", records)
    sources = {"lexicons": [home / "places.txt"], "syntax": shutil.copy(parser_archive, home)}
    settings = {
        "transformer": {"model.embedder.source": home / "encoder"},
        "perceptron": {"model.hash_bits": 10, "model.sources": sources},
    }[recipe]
    settings |= {"train_data_path": corpus, "validation_data_path": corpus}
    settings |= {"trainer.num_epochs": 2, "dataset_reader.annotator": PRIVATE_NAME}
    overrides = json.dumps(settings, default=str)
    run_allennlp("train", CONFIG.with_stem(recipe), "-s", home / "run", "-o", overrides)
    archive = shutil.move(home / "run" / "model.tar.gz", tmp_path)
    shutil.rmtree(home)

    members = read_members(archive)
    assert [name for name in members if PRIVATE_NAME.encode() in members[name]] == []
    assert "vocabulary/words.txt" not in members
    assert nnre_allennlp.load(archive)("Ada left.").text == "Ada left."


def test_archive_includes_nothing_outside_run_directory(tmp_path):
    corpus = write_records(tmp_path / "train.jsonl", read_sample_records(2))
    settings = {"trainer.num_epochs": 1, "include_in_archive": ["../*.jsonl", str(corpus)]}
    members = read_members(train(tmp_path / "run", corpus, settings=settings))
    assert not any(name.endswith(".jsonl") for name in members)


def test_parser_vocabulary_does_not_follow_reading_order(parser_archive):
    treebank = FIXTURES / "treebank" / "train.conllu"
    counts = Counter(word.lower() for tree in read_trees(treebank) for word in tree.words)
    _, *words = read_members(parser_archive)["vocabulary/words.txt"].decode().split()
    assert words == sorted(words, key=lambda word: (-counts[word], word))
