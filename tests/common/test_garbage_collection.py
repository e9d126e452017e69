import gc

import pytest

from nnre_allennlp.common.garbage_collection import disable_gc
from nnre_allennlp.formats import read_documents
from tests.support.small_models import FIXTURES


def test_disable_gc_restores_state_after_error():
    with pytest.raises(ZeroDivisionError), disable_gc():
        with disable_gc():
            pass
        assert not gc.isenabled()
        raise ZeroDivisionError
    assert gc.isenabled()


def test_prediction_creates_no_reference_cycles(predictor):
    documents = list(read_documents(FIXTURES / "dev.jsonl"))
    predictor._model.extract(documents[:1])
    with disable_gc():
        gc.collect()
        predictor._model.extract(documents)
        assert gc.collect() == 0
