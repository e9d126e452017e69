import json
import subprocess
import sys

from tests.support.archive_fixtures import ARCHIVE_FIXTURES, write_archive
from tests.support.small_models import ROOT

PROGRAM = """
import sys
import nnre_allennlp

nnre_allennlp.load(sys.argv[1])("Ada Okoro works for Northwind.")
slow_modules = "allennlp.training boto3 nltk scipy sympy torchvision transformers".split()
print([name for name in slow_modules if name in sys.modules])

import nnre_allennlp.plugin
from allennlp.data import TorchImageLoader
from allennlp.models import Model
from allennlp.predictors import Predictor
from allennlp.training.optimizers import Optimizer

assert {"basic_classifier", "table_filling"} <= set(Model.list_available())
assert Optimizer.by_name("huggingface_adamw")
assert TorchImageLoader()
assert "entities" in Predictor.from_path(sys.argv[1]).predict_json({"text": "Omar left Oslo!"})
"""


def test_load_skips_unused_libraries_and_allennlp_keeps_working(tmp_path):
    fixture = json.loads((ARCHIVE_FIXTURES / "v1-transformer.json").read_text())
    archive = write_archive(fixture["members"], tmp_path / "model.tar.gz")
    command = [sys.executable, "-c", PROGRAM, archive]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "[]\n"), result.stderr
