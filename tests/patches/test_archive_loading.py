"""An archive is data: no loader runs or downloads what it names."""

import io
import random

import pytest
import spacy
import torch

import nnre_allennlp
from nnre_allennlp import InputError
from nnre_allennlp.cli import main as nnre
from nnre_allennlp.common.archives import unpack_archive
from tests.support.edited_archives import copy_archive
from tests.support.small_models import FIXTURES, run_allennlp

TEXTS_PATH = FIXTURES / "test.jsonl"


def load_in_spacy(archive):
    nlp = spacy.blank("en")
    nlp.add_pipe("nnre", config={"archive": str(archive)})
    nlp("text")


LOADERS = {
    "load": nnre_allennlp.load,
    "spacy": load_in_spacy,
    "predict": lambda archive: run_allennlp("predict", archive, TEXTS_PATH),
    "evaluate": lambda archive: run_allennlp("evaluate", archive, TEXTS_PATH),
}


@pytest.fixture
def marker(tmp_path):
    """A file that only code from an archive would create."""
    yield tmp_path / "marker"
    assert not (tmp_path / "marker").exists()


def build_command_config(marker):
    return {"type": "subprocess.Popen", "args": f"touch {marker}", "shell": True}


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("key", ["dataset_reader", "model", "model.encoder"])
def test_loaders_reject_class_path(loader, key, extractor_archive, marker, tmp_path):
    overrides = {key: build_command_config(marker)}
    archive = copy_archive(extractor_archive, tmp_path / "model.tar.gz", overrides)
    with pytest.raises(InputError, match=r"'subprocess\.Popen' is not a registered"):
        LOADERS[loader](archive)


@pytest.mark.parametrize("key", ["evaluation", "validation_data_loader"])
def test_evaluate_rejects_class_path_outside_model(key, extractor_archive, marker, tmp_path):
    overrides = {key: build_command_config(marker)}
    archive = copy_archive(extractor_archive, tmp_path / "model.tar.gz", overrides)
    with pytest.raises(InputError, match="is not a registered"):
        LOADERS["evaluate"](archive)


def test_init_rejects_class_path_in_trainer(extractor_archive, marker, tmp_path, capsys):
    overrides = {"trainer.callbacks": [build_command_config(marker)]}
    archive = copy_archive(extractor_archive, tmp_path / "model.tar.gz", overrides)
    arguments = ["init", TEXTS_PATH, "--start-from", archive, "-o", tmp_path / "next.jsonnet"]
    assert nnre(list(map(str, arguments))) == 1
    assert "subprocess.Popen" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model": {"type": "from_archive", "archive_file": "other.tar.gz"}}, "is not part of"),
        ({"dataset_reader": {"type": "sequence_tagging"}}, "is not part of"),
        ({"model.encoder": {"_pretrained": {"archive_file": "other.tar.gz"}}}, "_pretrained"),
        ({"model.regularizer": {"regexes": [["x", "os.getcwd"]]}}, "not a registered"),
        ({"model.embedder": {"type": "transformer", "source": "no/such"}}, "contains no copy"),
        ({"model.syntax": {"source": "json"}}, "contains no copy"),
    ],
)
def test_load_rejects_external_resources(overrides, message, extractor_archive, tmp_path):
    archive = copy_archive(extractor_archive, tmp_path / "model.tar.gz", overrides)
    with pytest.raises(InputError, match=message):
        nnre_allennlp.load(archive)


def test_load_does_not_unpickle_objects(extractor_archive, marker, tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(marker), "w")

    torch.save(Payload(), weights := io.BytesIO())
    members = {"weights.th": weights.getvalue()}
    with pytest.raises(InputError, match="cannot load the model"):
        nnre_allennlp.load(copy_archive(extractor_archive, tmp_path / "a.tar.gz", members=members))


@pytest.mark.parametrize(
    "members",
    [
        {"config.json": b'{"model": importstr "secret.txt", "dataset_reader": {}}'},
        {"config.json": b"[]"},
        {"config.json": None},
        {"weights.th": None},
        {"weights.th": b"not weights"},
        {"vocabulary/layout_labels.txt": None},
        {"vocabulary/words.txt": b"@@UNKNOWN@@\n"},
    ],
)
def test_load_reports_invalid_member_in_one_line(members, extractor_archive, tmp_path):
    archive = copy_archive(extractor_archive, tmp_path / "model.tar.gz", members=members)
    with pytest.raises(InputError, match=r"\A.*model\.tar\.gz.*\Z"):
        nnre_allennlp.load(archive)


def test_unpack_detects_single_bit_flips(extractor_archive, tmp_path):
    original, rng = extractor_archive.read_bytes(), random.Random(0)
    for trial in range(30):
        damaged = bytearray(original)
        damaged[rng.randrange(100, len(original))] ^= 1 << rng.randrange(8)
        (tmp_path / "model.tar.gz").write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged"):
            unpack_archive(tmp_path / "model.tar.gz", tmp_path / str(trial))
