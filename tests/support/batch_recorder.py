"""Imported by distributed workers, to record what each one trains on."""

import json
import random
from pathlib import Path

from allennlp.training import TrainerCallback

import nnre_allennlp.plugin  # noqa: F401


@TrainerCallback.register("batch_recorder")
class BatchRecorder(TrainerCallback):
    def on_start(self, trainer, **_):
        self.trained_passages = []
        random.seed(trainer._rank)  # the workers must not rely on equal random states

    def on_batch(self, trainer, inputs, outputs, metrics, epoch, batch_index, is_training, **_):
        if is_training:
            self.trained_passages += [
                [epoch, " ".join(passage.words)] for passage in inputs[0]["passages"]
            ]

    def on_end(self, trainer, **_):
        report = {
            "trained_passages": self.trained_passages,
            "layout": trainer.data_loader.layout.to_json(),
            "weights": [weight.sum().item() for weight in trainer.model.parameters()],
        }
        Path(self.serialization_dir, f"worker{trainer._rank}.json").write_text(json.dumps(report))
