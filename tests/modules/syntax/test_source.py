"""Behaviour shared by every type of syntax source."""

import shutil
from pathlib import Path

import pytest
import spacy
import torch
from allennlp.common import Params
from allennlp.models.archival import load_archive
from spacy.tokens import Doc
from torch.testing import assert_close

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.embedders.word_vectors import WordVectors
from nnre_allennlp.modules.encoders.tree_lstm import compute_depths
from nnre_allennlp.modules.syntax import SyntaxSource
from nnre_allennlp.modules.syntax.dump import write_dump

SENTENCES = [("Go",), ("The", "company", "builds", "boats", "."), ("Zoë", "left", "New York")]


def build_source(serialization_dir=None, source=None, **config):
    """Build a source as AllenNLP does, from a bare name or from a config object."""
    params = Params({"type": source} if source else config)
    return SyntaxSource.from_params(params, serialization_dir=serialization_dir)


@pytest.fixture(params=["parser", "spacy", "dump", "dump and parser", "stacked"])
def config(request, parser_archive, spacy_pipeline, tmp_path):
    """The config of a source whose files are all in tmp_path/external."""
    external_directory = tmp_path / "external"
    pipeline = str(shutil.copytree(spacy_pipeline, external_directory / "pipeline"))
    archive = str(shutil.copy(parser_archive, external_directory))
    dump = external_directory / "states.h5"
    write_dump(dump, build_source(source=archive), SENTENCES)
    return {
        "parser": {"source": archive},
        "spacy": {"source": pipeline},
        "dump": {"source": str(dump)},
        "dump and parser": {"type": "dump", "path": str(dump), "parser": archive},
        "stacked": {"type": "parser", "archive": archive, "trainable": True},
    }[request.param]


def test_source_output_is_per_word_and_batch_independent(config):
    source = build_source(**config).eval()
    sentences = [*SENTENCES, (), SENTENCES[0]]
    for sentence, syntax in zip(sentences, source(sentences), strict=True):
        assert syntax.states.shape == (len(sentence), source.get_output_dim())
        assert syntax.tags.shape == (len(sentence),)
        assert all(0 <= tag < source.get_tag_count() for tag in syntax.tags.tolist())
        assert_close(source([sentence]), [syntax])
    assert source([]) == []


def test_parse_trees_returns_batch_independent_trees(config):
    source = build_source(**config).eval()
    sentences = [*SENTENCES, (), SENTENCES[0]]
    for sentence, tree in zip(sentences, source.parse_trees(sentences), strict=True):
        assert len(tree.heads) == len(tree.dependencies) == len(sentence)
        assert (compute_depths(tree.heads) >= 0).all()
        assert all(0 <= label < source.dependency_count for label in tree.dependencies.tolist())
        assert_close(source.parse_trees([sentence]), [tree])


def test_parser_source_trees_match_parser_model(parser_archive):
    expected = load_archive(parser_archive).model.eval()(SENTENCES)
    for row, tree in enumerate(build_source(source=str(parser_archive)).parse_trees(SENTENCES)):
        for name, values in tree._asdict().items():
            assert values.tolist() == expected[name][row, : len(SENTENCES[row])].tolist()


def test_spacy_source_trees_match_pipeline(spacy_pipeline):
    [tree] = build_source(source=str(spacy_pipeline)).parse_trees(SENTENCES[1:2])
    nlp = spacy.load(spacy_pipeline)
    doc = nlp(Doc(nlp.vocab, words=list(SENTENCES[1]), sent_starts=[True] + [False] * 4))
    labels = nlp.get_pipe("parser").labels
    assert [labels[index] for index in tree.dependencies] == [token.dep_ for token in doc]
    assert tree.heads.tolist() == [0 if token.dep_ == "ROOT" else token.head.i + 1 for token in doc]


def test_source_loads_from_moved_run_without_original_files(config, tmp_path):
    expected = build_source(tmp_path / "run", **config).eval()(SENTENCES)
    if config.get("source", "").endswith(".h5"):
        config["source"] = str(shutil.copy(config["source"], tmp_path / "new.h5"))
    shutil.rmtree(tmp_path / "external")
    moved_directory = (tmp_path / "run").rename(tmp_path / "moved")
    loaded = build_source(moved_directory, **config).eval()
    shutil.rmtree(moved_directory)  # as AllenNLP does once it has loaded an archive
    assert_close(loaded(SENTENCES), expected)


def test_source_caches_sentences_only_after_training(parser_archive):
    source = build_source(source=str(parser_archive))
    read, sentences_read = source.read, []
    source.read = lambda batch: sentences_read.extend(batch) or read(batch)
    train, dev = SENTENCES[:1], SENTENCES[1:2]
    for _ in range(2):
        source.eval()(dev)
    assert sentences_read == dev + dev
    for _ in range(2):
        source.train()(train)
        source.eval()(dev)
    assert sentences_read == dev + dev + train + dev


def test_frozen_parser_matches_encoder_in_training_mode(parser_archive):
    source = build_source(type="parser", archive=str(parser_archive)).train()
    with torch.autocast("cpu", dtype=torch.bfloat16):
        [syntax] = source(SENTENCES[1:2])
    encoder = load_archive(parser_archive).model.encoder.eval()
    assert_close(syntax.states, encoder(SENTENCES[1:2])[0])
    assert not syntax.states.requires_grad
    assert not source.state_dict()


def test_stacked_encoder_starts_from_parser_and_receives_gradients(parser_archive):
    source = build_source(type="parser", archive=str(parser_archive), trainable=True)
    assert_close(source.eval()(SENTENCES), build_source(source=str(parser_archive))(SENTENCES))
    sum(syntax.states.sum() for syntax in source.train()(SENTENCES)).backward()
    trainable = {name: weight for name, weight in source.named_parameters() if weight.requires_grad}
    assert trainable
    assert all(
        "stacked_encoder" in name and weight.grad.any() for name, weight in trainable.items()
    )


def test_spacy_source_matches_pipeline_states_and_tags(spacy_pipeline):
    [syntax] = build_source(type="spacy", pipeline=str(spacy_pipeline))(SENTENCES[1:2])
    nlp = spacy.load(spacy_pipeline)
    doc = nlp(Doc(nlp.vocab, words=list(SENTENCES[1])))
    assert_close(syntax.states, torch.tensor(doc.tensor), rtol=0, atol=0.05)  # 8-bit vectors
    labels = nlp.get_pipe("tagger").labels
    assert [labels[tag] for tag in syntax.tags] == [token.tag_ for token in doc]


def test_spacy_source_shares_archived_table_with_word_vectors(spacy_pipeline, tmp_path):
    build_source(tmp_path, source=str(spacy_pipeline))
    WordVectors(str(spacy_pipeline), tmp_path)
    assert len(list(tmp_path.rglob("table.npz"))) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"source": "absent/model.tar.gz"}, "allennlp train training_config/parser.jsonnet"),
        ({"source": "absent.h5"}, "nnre dump-syntax"),
        ({"source": "xx_absent"}, "python -m spacy download xx_absent"),
        ({"type": "parser", "archive": str(Path(__file__))}, "is not a model archive"),
    ],
)
def test_source_rejects_unusable_input(settings, message):
    with pytest.raises(InputError, match=message):
        build_source(**settings)


def test_from_name_accepts_run_directory_and_needs_only_its_copy(parser_archive, tmp_path):
    parser_directory = tmp_path / "parser"
    parser_directory.mkdir()
    shutil.copy(parser_archive, parser_directory)
    expected = build_source(source=str(parser_archive))(SENTENCES)
    assert_close(build_source(tmp_path / "run", str(parser_directory))(SENTENCES), expected)
    shutil.rmtree(parser_directory)
    assert_close(build_source(tmp_path / "run", str(parser_directory))(SENTENCES), expected)


def test_spacy_source_rejects_pipeline_without_parser(tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(InputError, match='no component named "parser"'):
        build_source(source=str(tmp_path))


def test_spacy_source_does_not_retain_strings(spacy_pipeline):
    source = build_source(source=str(spacy_pipeline)).eval()
    source([("Zanzibar",)])
    source(SENTENCES)
    assert "Zanzibar" not in source._nlp.vocab.vectors.strings
