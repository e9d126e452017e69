"""Small models that several test directories share. Each is built on first use."""

import os
import random
import sys

import pytest

pytest.register_assert_rewrite("tests.support.small_models")

from tests.support.small_models import FIXTURES, ROOT, load_predictor, train  # noqa: E402

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tensors this small are slower on more threads


@pytest.fixture(autouse=True)
def seed_generators():
    random.seed(0)
    if torch := sys.modules.get("torch"):  # many tests need not import it
        torch.random.default_generator.manual_seed(0)


@pytest.fixture(scope="session")
def extractor_archive(tmp_path_factory):
    """lstm.jsonnet, at reduced size, trained on the fixtures through all three stages."""
    run_directory = tmp_path_factory.mktemp("extractor")
    schedule = {"trainer.num_epochs": 6, "trainer.stages": {"entities": 1, "local": 4, "global": 1}}
    return train(run_directory, FIXTURES / "train.jsonl", FIXTURES / "dev.jsonl", schedule)


@pytest.fixture(scope="session")
def predictor(extractor_archive):
    return load_predictor(extractor_archive)


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """The directory of each small random encoder, by model type."""
    from tests.support.small_encoders import save_encoders

    return save_encoders(tmp_path_factory.mktemp("encoders"))


@pytest.fixture(scope="session")
def parser_archive(tmp_path_factory):
    """parser.jsonnet, at reduced size, trained on its own treebank."""
    from allennlp.commands.train import train_model_from_file

    import nnre_allennlp.plugin  # noqa: F401

    run_directory = tmp_path_factory.mktemp("parser")
    overrides = {
        "model.encoder": {
            "word_dim": 16,
            "character_dim": 8,
            "spelling_dim": 16,
            "hidden_dim": 16,
            "layers": 2,
            "dropout": 0.1,
        },
        "model.arc_dim": 16,
        "model.dependency_dim": 8,
        "model.dropout": 0,
        "data_loader.batch_sampler.max_tokens": 40,
        "trainer.optimizer.lr": 0.03,
        "trainer.num_epochs": 10,
        "trainer.cuda_device": -1,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        train_model_from_file("training_config/parser.jsonnet", run_directory, overrides=overrides)
    return run_directory / "model.tar.gz"


@pytest.fixture(scope="session")
def spacy_pipeline(tmp_path_factory):
    """The directory of a minimally trained pipeline with en_core_web_lg's architecture."""
    import numpy as np
    import spacy
    from spacy.training import Example

    nlp = spacy.blank("en")
    words = ["The", "company", "builds", "boats"]
    for word, vector in zip(words, np.random.default_rng(0).normal(size=(4, 6)), strict=True):
        nlp.vocab.set_vector(word, vector)
    encoder = {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "pretrained_vectors": True,
        "width": 8,
        "depth": 2,
        "embed_size": 50,
        "window_size": 1,
        "maxout_pieces": 2,
        "subword_features": True,
    }
    nlp.add_pipe("tok2vec", config={"model": encoder})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 8}
    nlp.add_pipe("tagger", config={"model": {"tok2vec": listener}})
    nlp.add_pipe("parser", config={"model": {"tok2vec": listener}, "min_action_freq": 1})
    nlp.add_pipe("sentencizer")
    gold = {
        "tags": ["DT", "NN", "VBZ", "NNS"],
        "heads": [1, 2, 2, 2],
        "deps": ["det", "nsubj", "ROOT", "dobj"],
    }
    examples = [Example.from_dict(nlp.make_doc(" ".join(words)), gold)]
    nlp.update(examples, sgd=nlp.initialize(lambda: examples))
    directory = tmp_path_factory.mktemp("spacy") / "pipeline"
    nlp.to_disk(directory)
    return directory
