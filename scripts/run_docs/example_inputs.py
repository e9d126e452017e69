"""The input files that the documentation's examples read. Add each new one here."""

import gzip
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from pyarrow import json, parquet

from nnre_allennlp.formats import read_documents, write_documents
from nnre_allennlp.recipes.encoder_choice import NAME_ENCODER
from tests.support.small_encoders import save_encoders
from tests.support.small_models import FIXTURES, ROOT

CORPORA = {
    "export.json": ("dev.jsonl", "label-studio"),
    "exports/1.json": ("dev.jsonl", "label-studio"),
    "exports/2.json": ("test.jsonl", "label-studio"),
    "corpus": ("dev.jsonl", "brat"),
    "train.jsonl": ("dev.jsonl", "records"),
    "corrected.jsonl": ("test.jsonl", "records"),
    "dev.jsonl": ("test.jsonl", "records"),
    "test.jsonl": ("test.jsonl", "records"),
    "predictions.jsonl": ("test.jsonl", "records"),
    "predictions-large.jsonl": ("test.jsonl", "records"),
}
ENCODERS = ("FacebookAI/roberta-base", NAME_ENCODER, "sentence-transformers/all-MiniLM-L6-v2")
"""A local directory takes precedence over the hub model of the same name."""
INITIAL_TRAINING_SCRIPT = """
nnre init train.jsonl dev.jsonl -o first.jsonnet
allennlp train first.jsonnet -s runs/mine --include-package nnre_allennlp
"""


def write_example_inputs(directory: Path) -> Path:
    for name, (fixture, format_name) in CORPORA.items():
        write_documents(read_documents(FIXTURES / fixture), directory / name, format_name)
        if format_name == "label-studio":  # as if its tasks had been accepted
            export = directory / name
            export.write_text(export.read_text().replace('"predictions"', '"annotations"'))

    texts = Path(shutil.copy(FIXTURES / "unseen.jsonl", directory / "texts.jsonl"))
    (directory / "more.jsonl.gz").write_bytes(gzip.compress(texts.read_bytes()))
    parquet.write_table(json.read_json(texts), directory / "texts.parquet")
    (directory / "texts").mkdir()
    (directory / "texts" / "news.txt").write_text("Ada Okoro works for Northwind. It rained.\n")
    (directory / "documents").mkdir()
    (directory / "documents" / "memo.md").write_text("# Staff\nAda Okoro works for Northwind.\n")
    (directory / "tickets.csv").write_text("number,title,body\n7,Staff,Ada Okoro left Northwind.\n")

    with TemporaryDirectory() as temporary_directory:
        encoder = save_encoders(Path(temporary_directory))["roberta"]
        for name in ENCODERS:
            shutil.copytree(encoder, directory / name)
    return directory


def copy_checkout_files(directory: Path) -> None:
    shutil.copy(ROOT / ".allennlp_plugins", directory)
    for name in ("training_config", "fixtures"):
        shutil.copytree(ROOT / name, directory / name)
