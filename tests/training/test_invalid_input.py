"""Data and settings that cannot work stop the run before the first epoch, and say why."""

import pytest
from allennlp.common.checks import ConfigurationError

from nnre_allennlp.common.errors import InputError
from tests.support.small_models import read_sample_records, train, write_records

VALID_RECORDS = read_sample_records(2)
OFF_BY_ONE = {"text": "A Ada", "entities": [{"start": 1, "end": 4, "label": "P", "text": "Ada"}]}
UNKNOWN_LABEL = {"text": "Argo", "entities": [{"start": 0, "end": 4, "label": "Ship"}]}


@pytest.mark.parametrize(
    ("training", "dev", "settings", "message"),
    [
        ([*VALID_RECORDS, OFF_BY_ONE], VALID_RECORDS, {}, r'train\.jsonl, line 3: .*"Ada".* 1-4'),
        (VALID_RECORDS, [*VALID_RECORDS, OFF_BY_ONE], {}, r'dev\.jsonl, line 3: .*"Ada".* 1-4'),
        (
            [{"text": "Rain.", "entities": []}],
            VALID_RECORDS,
            {},
            r"train\.jsonl has no annotated entities",
        ),
        (
            VALID_RECORDS,
            [UNKNOWN_LABEL],
            {},
            "validation data has no entity with a label of the training data",
        ),
        (VALID_RECORDS, VALID_RECORDS, {"train_data_path": "absent.jsonl"}, r"absent\.jsonl"),
        (
            VALID_RECORDS,
            VALID_RECORDS,
            {"dataset_reader.symmetric": ["wed"]},
            "symmetric names wed",
        ),
        (
            VALID_RECORDS,
            VALID_RECORDS,
            {"dataset_reader.langauge": "de"},
            "dataset_reader has no setting langauge",
        ),
        (
            VALID_RECORDS,
            VALID_RECORDS,
            {"data_loader.batch_size": 0},
            "batch_size must be 1 or more, got 0",
        ),
        (VALID_RECORDS, VALID_RECORDS, {"trainer.stages": {"beam": 1}}, "entities, local, global"),
        (
            VALID_RECORDS,
            VALID_RECORDS,
            {"trainer.num_epoch": 1},
            "trainer has no setting num_epoch",
        ),
        (VALID_RECORDS, VALID_RECORDS, {"model.beam_sze": 1}, "model has no setting beam_sze"),
    ],
    ids=[
        "broken training file",
        "broken dev file",
        "no entities",
        "dev of another corpus",
        "no such file",
        "unknown symmetric label",
        "misspelled setting",
        "empty batches",
        "unknown stage",
        "misspelled trainer setting",
        "misspelled model setting",
    ],
)
def test_train_rejects_invalid_input_before_first_epoch(training, dev, settings, message, tmp_path):
    training = write_records(tmp_path / "train.jsonl", training)
    dev = write_records(tmp_path / "dev.jsonl", dev)
    with pytest.raises((InputError, ConfigurationError), match=message):
        train(tmp_path / "run", training, dev, settings)
    assert not list(tmp_path.glob("run/*.th"))
