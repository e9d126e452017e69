import io
import os
import subprocess
import sys
import tarfile
from itertools import cycle, islice

import pytest

import nnre_allennlp
from nnre_allennlp.formats.records import to_record
from tests.support.small_models import FIXTURES, ROOT, assert_same_records, read_records

TEXTS = [record["text"] for record in read_records(FIXTURES / "unseen.jsonl")]


@pytest.fixture(scope="module")
def extractor(extractor_archive):
    return nnre_allennlp.load(extractor_archive)


def test_call_and_pipe_match_predictor(extractor, predictor, monkeypatch):
    monkeypatch.setattr("nnre_allennlp.common.batching.GROUP_CHARACTER_COUNT", 200)
    expected = predictor.predict_batch_json([{"text": text} for text in TEXTS])
    assert_same_records([to_record(extractor(text)) for text in TEXTS], expected)
    infinite_stream = extractor.pipe(cycle(TEXTS))
    assert_same_records(list(map(to_record, islice(infinite_stream, len(TEXTS)))), expected)


def test_loaded_model_rejects_non_text(extractor):
    with pytest.raises(TypeError, match="several texts"):
        next(extractor.pipe(TEXTS[0]))
    with pytest.raises(TypeError, match="not NoneType"):
        extractor(None)


@pytest.mark.parametrize("escape", ["up", "absolute", "link"])
def test_load_rejects_member_outside_directory(escape, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    member = tarfile.TarInfo(
        {"up": "../out", "absolute": str(tmp_path / "out"), "link": "a"}[escape]
    )
    if escape == "link":
        member.type, member.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as archive:
        archive.addfile(member, io.BytesIO())
    with pytest.raises(nnre_allennlp.InputError, match="is a link or lies outside the archive"):
        nnre_allennlp.load(tmp_path / "model.tar.gz")
    assert not (tmp_path / "out").exists()


def test_load_explains_invalid_archive(extractor_archive, parser_archive, tmp_path):
    (tmp_path / "truncated.tar.gz").write_bytes(extractor_archive.read_bytes()[:20_000])
    for path, message in (
        (tmp_path / "truncated.tar.gz", "is damaged"),
        (tmp_path / "missing", "Pass a model.tar.gz"),
        (parser_archive, "finds no entities"),
    ):
        with pytest.raises(nnre_allennlp.InputError, match=message):
            nnre_allennlp.load(path)


def test_load_rejects_invalid_settings(extractor_archive):
    with pytest.raises(nnre_allennlp.InputError, match="no GPU 99"):
        nnre_allennlp.load(extractor_archive, cuda_device=99)
    with pytest.raises(nnre_allennlp.InputError, match="has no threshold"):
        nnre_allennlp.load(extractor_archive, overrides={"threshold": 0.5})


PROGRAM = """
import logging, sys, warnings
import spacy, torch, tqdm

def settings():
    root = logging.getLogger()
    logs = root.level, root.handlers[:], logging.getLoggerClass(), warnings.filters[:]
    return logs, torch.get_num_threads(), tqdm.tqdm.monitor_interval

nlp = spacy.blank("en")
before = settings()
nlp.add_pipe("nnre", config={"archive": sys.argv[1]})
assert nlp(sys.argv[2]).ents
assert settings() == before
"""


def test_spacy_entry_point_preserves_global_settings(extractor_archive):
    command = [sys.executable, "-c", PROGRAM, extractor_archive, TEXTS[0]]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


def test_load_limits_kernel_caches_unless_configured(extractor_archive, monkeypatch):
    monkeypatch.delenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", raising=False)
    monkeypatch.setenv("LRU_CACHE_CAPACITY", "7")
    nnre_allennlp.load(extractor_archive)
    assert os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] == "128"
    assert os.environ["LRU_CACHE_CAPACITY"] == "7"
