import pytest
import spacy
import torch
from allennlp.common import Params
from torch.testing import assert_close

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.embedders.word_vectors import WordVectors


def build_vectors(source, serialization_dir=None):
    return WordVectors.from_params(
        Params({"source": str(source)}), serialization_dir=serialization_dir
    )


@pytest.fixture
def glove_path(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("may 1 -2\nMay 0.03 0.04\nnothing 0 0\nmay 9 9\n")
    return path


def test_word_vectors_fall_back_to_lowercase_then_zero(glove_path):
    vectors = build_vectors(glove_path)
    expected = torch.tensor([[1, -2], [0.03, 0.04], [1, -2], [0, 0], [0, 0]])
    assert_close(vectors(["may", "May", "MAY", "nothing", "June"]), expected, rtol=0.01, atol=0)
    assert vectors([]).shape == (0, vectors.get_output_dim())
    assert not vectors.state_dict()


def test_word_vectors_match_spacy_pipeline(spacy_pipeline):
    vocab = spacy.load(spacy_pipeline).vocab
    words = ["company", "boats", "unheard-of"]
    expected = torch.stack([torch.tensor(vocab[word].vector) for word in words])
    assert expected[:2].all()
    assert_close(build_vectors(spacy_pipeline)(words), expected, rtol=0, atol=0.02)


def test_word_vectors_load_from_moved_run_without_source(glove_path, tmp_path):
    expected = build_vectors(glove_path, tmp_path / "run")(["may"])
    glove_path.unlink()
    moved_directory = (tmp_path / "run").rename(tmp_path / "moved")
    assert_close(build_vectors(glove_path, moved_directory)(["may"]), expected)


def test_word_vectors_reject_source_different_from_training(glove_path, tmp_path):
    build_vectors(glove_path, tmp_path / "run")
    (tmp_path / "other.txt").write_text("may 5 5\n")
    with pytest.raises(InputError, match=r"vectors came from .*glove\.txt"):
        build_vectors(tmp_path / "other.txt", tmp_path / "run")


@pytest.mark.parametrize(
    ("source", "command"),
    [("glove.6B.100d.txt", "unzip glove.6B.zip"), ("xx_absent", "spacy download xx_absent")],
)
def test_word_vectors_missing_source_error_has_download_command(source, command):
    with pytest.raises(InputError, match=command):
        build_vectors(source)


def test_word_vectors_reject_pipeline_without_vectors(tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(InputError, match="no table of word vectors"):
        build_vectors(tmp_path)
