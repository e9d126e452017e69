"""A readable training log: corpus statistics, one line per epoch, and the final scores."""

import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from allennlp.data import DataLoader
from allennlp.training import TrainerCallback
from overrides import overrides

from nnre_allennlp.common.archives import ARCHIVE_NAME, METRICS_NAME
from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.json_encoding import encode_json
from nnre_allennlp.data.corpus.statistics import CorpusStatistics
from nnre_allennlp.data.dataset_readers.relation_extraction import get_document
from nnre_allennlp.evaluation.scores import Scores, label_table
from nnre_allennlp.evaluation.summary import format_summary, format_threshold_table
from nnre_allennlp.models.extractor import Extractor
from nnre_allennlp.training.passage_data_loader import PassageLoader
from nnre_allennlp.training.trainer import StagedTrainer

logger = logging.getLogger(__name__)


class TrainingLog:
    """Logs the progress of training `model` on `train_loader`, starting with corpus statistics.

    Raises:
        InputError: If the data of `validation_loader` cannot select an epoch.
    """

    def __init__(
        self, model: Extractor, train_loader: PassageLoader, validation_loader: DataLoader | None
    ) -> None:
        self._model = model
        instances = () if validation_loader is None else validation_loader.iter_instances()
        self.dev_documents = list(map(get_document, instances))
        self._split_name = "train" if train_loader.contains_all(self.dev_documents) else "dev"
        statistics = CorpusStatistics.from_documents(
            model.layout,
            train_loader.documents,
            None if validation_loader is None else self.dev_documents,
            train_loader.initial_layout,
        )
        statistics.check_dev_labels()
        warm_start = train_loader.warm_start
        origin = [f"Starting from {warm_start.name}."] if warm_start else []
        logger.info("%s", "\n".join(origin + statistics.format_summary()))
        self._epoch_start_time = time.monotonic()
        self._train_loader, self._train_statistics = train_loader, statistics.train
        model.summary = {}  # a recovered run may find the file of its first attempt

    def compute_dev_scores(self) -> Scores:
        """Return the scores of the model's current weights on the dev documents."""
        model = self._model.eval()
        pairs = zip(self.dev_documents, model.extract(self.dev_documents), strict=True)
        return Scores.of(pairs, model.layout.labels.symmetric)

    def log_epoch(self, heading: str, metrics: Mapping[str, Any]) -> None:
        """Log `heading`, the validation F1 in `metrics`, and the epoch's duration."""
        if "validation_entity_f1" in metrics:
            heading += f", {self._split_name} F1 {100 * metrics['validation_entity_f1']:.1f}"
            heading += f" for entities and {100 * metrics['validation_relation_f1']:.1f}"
            heading += " for relations"
        logger.info("%s, %.0f s", heading, time.monotonic() - self._epoch_start_time)
        self._epoch_start_time = time.monotonic()

    def log_result(self, metrics: Mapping[str, Any], serialization_dir: str) -> None:
        """Log the best epoch in `metrics` and its scores, which go to `serialization_dir`."""
        if self.dev_documents and not self._model.summary.get("is_refit"):
            table, epoch = label_table(self.compute_dev_scores()), metrics["best_epoch"] + 1
            logger.info("Epoch %d was best on %s:\n%s", epoch, self._split_name, table)
        summary = self._model.summary if self._split_name == "dev" else {}
        if summary:
            logger.info("%s", "\n".join(format_summary(summary) + format_threshold_table(summary)))
        with write_atomically(Path(serialization_dir, METRICS_NAME)) as temporary_path:
            temporary_path.write_text(
                encode_json(summary | {"training_data": self._count_training_data()})
            )
        logger.info("Saving the model as %s", Path(serialization_dir, ARCHIVE_NAME))

    def _count_training_data(self) -> dict[str, int]:
        documents, train = self._train_loader.documents, self._train_statistics
        if len(documents) > train.documents:  # after a refit
            train = CorpusStatistics.from_documents(self._model.layout, documents, None).train
        counts = {
            "documents": train.documents,
            "sentences": train.sentences,
            "entities": train.entities.total(),
            "relations": train.relations.total(),
        }
        if count := sum(document.has_soft_labels for document in documents):
            counts["model_labeled_documents"] = count
        return counts


@TrainerCallback.register("summary")
class SummaryCallback(TrainerCallback):
    """Writes the `TrainingLog`. In a distributed run, only the primary worker does."""

    _log: TrainingLog | None = None

    @overrides(check_signature=False)
    def on_start(self, trainer: StagedTrainer, is_primary: bool = True, **kwargs: Any) -> None:
        model, loader = cast(Extractor, trainer.model), cast(PassageLoader, trainer.data_loader)
        if is_primary:
            self._log = TrainingLog(model, loader, trainer._validation_data_loader)

    @overrides(check_signature=False)
    def on_epoch(
        self, trainer: StagedTrainer, metrics: dict[str, Any], epoch: int, **kwargs: Any
    ) -> None:
        heading = f"Epoch {epoch + 1}/{len(trainer.phases)}, {trainer.phases[epoch]}"
        if "training_loss" in metrics:  # absent after recovery from an epoch's last batch
            heading += f": loss {metrics['training_loss']:.3f}"
        if (rate := metrics.get("training_early_update_rate")) is not None:
            heading += f", gold out of the beam in {100 * rate:.1f}%"
        if self._log:
            # A refit epoch is not validated, but `metrics` keeps the earlier scores.
            self._log.log_epoch(heading, {} if trainer.phases[epoch].is_refit else metrics)

    @overrides(check_signature=False)
    def on_end(
        self, trainer: StagedTrainer, metrics: dict[str, Any] | None = None, **kwargs: Any
    ) -> None:
        if self._log and metrics is not None:  # None if training failed or was interrupted
            self._log.log_result(metrics, self.serialization_dir)
