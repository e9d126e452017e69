"""Trains the perceptron pipeline under `allennlp train`."""

import logging
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader
from allennlp.models import Model
from allennlp.training import Trainer
from overrides import overrides

from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.validation import check_count, check_flag, check_number
from nnre_allennlp.data.passages import align_annotations
from nnre_allennlp.models.perceptron_pipeline import PerceptronPipeline
from nnre_allennlp.perceptron.padum import Margins
from nnre_allennlp.perceptron.training_loop import TrainingLoop, count_unlearnable
from nnre_allennlp.training.passage_data_loader import PassageLoader
from nnre_allennlp.training.summary_callback import TrainingLog
from nnre_allennlp.training.validation_data import exclude_trained_texts

logger = logging.getLogger(__name__)


@Trainer.register("perceptron")
class PerceptronTrainer(Trainer):
    """Keeps the epoch with the best sum of entity and relation F1 on dev, or else the last.

    It writes no checkpoints, so a recovered run restarts. docs/perceptron.md describes its keys.
    """

    def __init__(
        self,
        model: Model,
        data_loader: DataLoader,
        serialization_dir: str,
        validation_data_loader: DataLoader | None = None,
        num_epochs: Any = 20,
        positive_margin: Any = 1.0,
        negative_margin: Any = 0.01,
        dynamic_margins: Any = True,
        tagger_margin: Any = 0.0,
        ensemble_size: Any = 1,
    ) -> None:
        super().__init__(serialization_dir, cuda_device=-1)
        if not isinstance(model, PerceptronPipeline) or not isinstance(data_loader, PassageLoader):
            raise ConfigurationError(
                'The trainer "perceptron" needs the model "perceptron_pipeline" and the '
                'data_loader "passages". Start from training_config/perceptron.jsonnet.'
            )
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            raise ConfigurationError('Perceptrons train in one process. Remove "distributed".')
        check_count("num_epochs", num_epochs)
        check_count("ensemble_size", ensemble_size)
        check_number("positive_margin", positive_margin)
        check_number("negative_margin", negative_margin)
        check_number("tagger_margin", tagger_margin)
        check_flag("dynamic_margins", dynamic_margins)
        data_loader.initialize_model(model)
        self._model, self._train_loader = model, data_loader
        self._dev_loader = exclude_trained_texts(validation_data_loader, data_loader, model.vocab)
        self._epoch_count = num_epochs
        self._margins = Margins(negative_margin, positive_margin, dynamic_margins)
        self._tagger_margin, self._ensemble_size = tagger_margin, ensemble_size
        self._best_path = Path(serialization_dir, "best.th")

    @overrides
    def train(self) -> dict[str, Any]:
        start_time = time.monotonic()
        log = TrainingLog(self._model, self._train_loader, self._dev_loader)
        passages, gold = zip(*self._train_loader.examples, strict=True)
        layout = self._model.layout  # Passages overlap, so the count is over whole documents.
        annotations = [
            align_annotations(document, layout.split_document(document).words)
            for document in self._train_loader.documents
        ]
        if any(unlearnable_counts := count_unlearnable(annotations, layout.labels.symmetric)):
            logger.warning(
                "Unlike the tables, perceptrons give a span one label and a pair one relation. "
                "That omits %d of train's entities and at least %d of its relations.",
                *unlearnable_counts,
            )
        text = self._model.train().analyze(passages)
        rng = np.random.default_rng(np.random.randint(2**31))  # follows numpy_seed
        loop = TrainingLoop(
            self._model.system,
            text,
            gold,
            self._margins,
            rng,
            self._tagger_margin,
            self._ensemble_size,
        )

        metrics: dict[str, Any] = {}
        best_score = -1.0
        for epoch in range(self._epoch_count):
            loop.run_epoch()
            scores = log.compute_dev_scores().metrics() if log.dev_documents else {}
            metrics |= {f"validation_{name}": value for name, value in scores.items()}
            log.log_epoch(f"Epoch {epoch + 1}/{self._epoch_count}", metrics)
            score = scores["entity_f1"] + scores["relation_f1"] if scores else epoch
            if score >= best_score:
                best_score, best_weights = score, self._model.state_dict()
                metrics |= {f"best_validation_{name}": value for name, value in scores.items()}
                metrics["best_epoch"] = epoch

        self._model.load_state_dict(best_weights)
        if log.dev_documents:
            self._model.calibrate(log.dev_documents)
        log.log_result(metrics, str(self._best_path.parent))
        with write_atomically(self._best_path) as temporary_path:
            torch.save(self._model.state_dict(), temporary_path)
        return metrics | {"training_seconds": time.monotonic() - start_time}

    @overrides
    def get_best_weights_path(self) -> str | None:
        return str(self._best_path) if self._best_path.exists() else None
