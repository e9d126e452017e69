import subprocess
import sys

from nnre_allennlp.perceptron.compiled import Compiled
from tests.support.small_models import ROOT


def test_compiled_imports_numba_lazily():
    check = "import sys, nnre_allennlp.perceptron.training_loop; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], cwd=ROOT, check=True)


def test_compiled_runs_without_cache_directory():
    assert Compiled(eval("lambda x: x + 1"))(1) == 2
