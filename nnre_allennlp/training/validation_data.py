"""Keeps texts that a model or its ancestors were trained on out of its validation score."""

import logging

from allennlp.data import DataLoader, Vocabulary
from allennlp.data.data_loaders import SimpleDataLoader

from nnre_allennlp.common.document import AnnotationLevel
from nnre_allennlp.common.text_formatting import format_count
from nnre_allennlp.data.corpus.overlap import is_trained_on
from nnre_allennlp.data.dataset_readers.relation_extraction import get_document
from nnre_allennlp.training.passage_data_loader import PassageLoader

logger = logging.getLogger(__name__)

BATCH_SIZE = 256


def exclude_trained_texts(
    validation_loader: DataLoader | None, train_loader: PassageLoader, vocab: Vocabulary
) -> DataLoader | None:
    """Return a loader of the documents in `validation_loader` that were never trained on.

    The result is None if there are none, or if an ancestor did not record its training texts.
    Validating on nothing but the current training data is taken as deliberate, and is allowed.
    """
    if validation_loader is None:
        return None
    trained_digests, warm_start = train_loader.training_digests, train_loader.warm_start
    if trained_digests is None and warm_start:
        logger.warning(
            "%s does not record its training texts, so dev scores could be inflated. Training "
            "runs without dev data, keeps the last epoch and does not calibrate scores. Measure "
            "the model with `allennlp evaluate` on texts that neither model was trained on.",
            warm_start.name,
        )
        return None
    instances = list(validation_loader.iter_instances())
    documents = map(get_document, instances)
    if train_loader.contains_all(
        [d for d in documents if d.annotated is not AnnotationLevel.NOTHING]
    ):
        return validation_loader
    held_out = [
        instance
        for instance in instances
        if not is_trained_on(get_document(instance), trained_digests or ())
    ]
    if len(held_out) == len(instances):
        return validation_loader
    logger.warning(
        "Excluded from dev: %s that this model or an ancestor was trained on.%s",
        format_count(len(instances) - len(held_out), "text"),
        "" if held_out else " None remain, so training keeps the last epoch.",
    )
    return SimpleDataLoader(held_out, BATCH_SIZE, vocab=vocab) if held_out else None
