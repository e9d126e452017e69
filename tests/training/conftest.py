import pytest
from allennlp.training import TrainerCallback

from nnre_allennlp.models.table_filling import TableFilling
from tests.support.small_models import copy_weights, read_sample_records, train, write_records


class ScriptedTraining:
    """Real training of two batches an epoch, with dev scores that the test specifies.

    `stages` and `weights` are those of each epoch that the last run trained, by epoch index.
    """

    def __init__(self, corpus):
        self.corpus = corpus
        self.dev_scores = []
        self.epoch = 0
        self.stages, self.weights = {}, {}

    def __call__(self, run, dev_scores, settings=None, recover=False):
        self.dev_scores = dev_scores
        self.stages, self.weights = {}, {}
        settings = {
            "trainer.num_epochs": len(dev_scores),
            "trainer.callbacks": ["summary", "epoch_recorder"],
            "data_loader.batch_size": 1,
            **(settings or {}),
        }
        return train(run, self.corpus, settings=settings, recover=recover)


@pytest.fixture
def scripted_training(tmp_path, monkeypatch):
    script = ScriptedTraining(write_records(tmp_path / "train.jsonl", read_sample_records(2)))

    class EpochRecorder(TrainerCallback):
        def on_batch(self, trainer, inputs, outputs, metrics, epoch, batch_index, is_training, **_):
            if is_training:
                script.epoch = epoch
                script.stages.setdefault(epoch, trainer.model.stage.name.lower())
                script.weights[epoch] = copy_weights(trainer.model)

    def get_metrics(model, reset=False):
        names = () if model.training else ("entity_f1", "relation_f1")
        return dict.fromkeys(names, script.dev_scores[script.epoch])

    monkeypatch.setitem(
        TrainerCallback._registry[TrainerCallback], "epoch_recorder", (EpochRecorder, None)
    )
    monkeypatch.setattr(TableFilling, "get_metrics", get_metrics)
    return script
