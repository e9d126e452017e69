"""The scores on predictions: calibrated by training, and filtered by a threshold."""

from statistics import mean, median

import pytest

from nnre_allennlp import InputError
from nnre_allennlp.evaluation.calibration import get_entity_outcomes, get_relation_outcomes
from nnre_allennlp.evaluation.matching import get_entity_key, get_relation_key
from nnre_allennlp.formats import read_documents
from tests.support.small_models import FIXTURES, load_predictor

DEV = list(read_documents(FIXTURES / "dev.jsonl"))


@pytest.mark.parametrize("outcomes", [get_entity_outcomes, get_relation_outcomes])
def test_calibration_matches_dev_precision(predictor, outcomes):
    actual = outcomes(zip(DEV, predictor._model.extract(DEV), strict=True))
    scores, is_correct = zip(*actual, strict=True)
    assert mean(scores) == pytest.approx(mean(is_correct), abs=0.03)


def test_threshold_filters_lower_scores(predictor, extractor_archive):
    def reaching(least, document):
        entities = {get_entity_key(e) for e in document.entities if e.score >= least}
        relations = (r for r in document.relations if r.score >= least)
        return entities, {get_relation_key(document, relation, ()) for relation in relations}

    everything = predictor._model.extract(DEV)
    threshold = median(r.score for document in everything for r in document.relations)
    retained = load_predictor(extractor_archive, **{"model.threshold": threshold})._model.extract(
        DEV
    )
    assert [reaching(0, d) for d in retained] == [reaching(threshold, d) for d in everything]
    assert sum(len(d.entities) for d in retained) < sum(len(d.entities) for d in everything)


def test_threshold_rejects_percentage(extractor_archive):
    with pytest.raises(InputError, match="from 0 to 1"):
        load_predictor(extractor_archive, **{"model.threshold": 50})
