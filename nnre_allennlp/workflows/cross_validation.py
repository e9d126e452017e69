"""Estimates a recipe's scores on a small corpus by k-fold cross-validation."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nnre_allennlp.common.document import Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.text_digests import compute_text_digest
from nnre_allennlp.common.validation import check_count
from nnre_allennlp.data.corpus.overlap import is_trained_on
from nnre_allennlp.evaluation.matching import DocumentPair, marked_symmetric
from nnre_allennlp.evaluation.significance import compare
from nnre_allennlp.evaluation.summary import Summary, summarize_predictions
from nnre_allennlp.formats import Report, write_documents
from nnre_allennlp.inference.loading import load
from nnre_allennlp.recipes.archived_recipe import load_archived_recipe, merge_archived_options
from nnre_allennlp.recipes.catalog import DISTILLED_RECIPE
from nnre_allennlp.recipes.config_builder import TrainingRequest
from nnre_allennlp.recipes.training_data import (
    RECORD_OPTIONS,
    check_has_entities,
    invert_label_options,
    read_annotated,
)
from nnre_allennlp.workflows.single_run import Log, train_single_model

CURVE_FRACTIONS = (0.25, 0.5, 1.0)


def cross_validate(
    request: TrainingRequest, fold_count: int, with_learning_curve: bool, log: Log
) -> Summary:
    """Predict each fold with a model of the other folds, and score all predictions together.

    Args:
        request: The corpus and the recipe.
        fold_count: The number of folds.
        with_learning_curve: Whether to train on each of `CURVE_FRACTIONS` of the data.
        log: Receives progress messages.

    Returns:
        The result of `summarize_predictions`. A learning curve adds `learning_curve`, and
        `doubling_gain`: the paired comparison of all of the data with half of it.

    Raises:
        InputError: If the data is invalid or has fewer distinct texts than folds, or the recipe
            is the distilled one.
    """
    check_count("--folds", fold_count, 2)
    if request.recipe == DISTILLED_RECIPE:
        raise InputError(
            f"The recipe {DISTILLED_RECIPE} needs a teacher and raw documents, which folds lack. "
            "Omit --recipe to estimate the teacher's scores."
        )
    request, documents = _read_corpus(request, log)
    folds = assign_folds(documents, fold_count, request.seed)
    curve, predictions = [], []
    for fraction in CURVE_FRACTIONS if with_learning_curve else (1.0,):
        pairs: list[DocumentPair] = []
        sentence_count = 0
        for index, fold in enumerate(folds):
            others = [d for other in folds if other is not fold for d in other]
            random.Random(request.seed).shuffle(others)
            train = others[: max(round(fraction * len(others)), 1)]
            log(f"Fold {index + 1} of {fold_count}: training on {len(train):,} documents.")
            fold_pairs, fold_sentence_count = _predict_fold(request, train, fold)
            pairs += fold_pairs
            sentence_count += fold_sentence_count
        symmetric = marked_symmetric(predicted for _, predicted in pairs)
        summary = summarize_predictions(pairs, symmetric)
        keys = "entity_f1", "relation_f1", "entity_f1_interval", "relation_f1_interval"
        curve.append(
            {"sentences": round(sentence_count / fold_count), **{k: summary[k] for k in keys}}
        )
        predictions.append(pairs)
    if with_learning_curve:
        kind = "relations" if summary["relation_count"] else "entities"
        gain = compare(predictions[-2], predictions[-1], symmetric)[kind]
        summary["learning_curve"] = curve
        summary["doubling_gain"] = {"f1": gain.difference, "interval": gain.interval_95}
    return summary


def assign_folds(documents: Sequence[Document], fold_count: int, seed: int) -> list[list[Document]]:
    """Divide `documents` into `fold_count` folds by `seed`, with equal texts in the same fold."""
    groups: defaultdict[str, list[Document]] = defaultdict(list)
    for document in documents:
        groups[compute_text_digest(document.text)].append(document)
    if len(groups) < fold_count:
        raise InputError(f"{fold_count} folds need as many distinct texts, got {len(groups)}.")
    folds: list[list[Document]] = [[] for _ in range(fold_count)]
    for group in random.Random(seed).sample(list(groups.values()), len(groups)):
        min(folds, key=len).extend(group)
    return folds


def _read_corpus(request: TrainingRequest, log: Log) -> tuple[TrainingRequest, list[Document]]:
    """Return `request` with any archived options, and the texts that it has not trained on."""
    from nnre_allennlp.data.layout import LayoutSettings, learn_layout

    initial_layout = None
    options, trained_digests = request.options, frozenset[str]()
    if request.start_from is not None:
        recipe = load_archived_recipe(request.start_from)
        if recipe.trained_digests is None:
            raise InputError(
                f"{request.start_from} does not record its training texts, so the scores could be "
                "inflated."
            )
        options = merge_archived_options(options, recipe.config)
        trained_digests, initial_layout = recipe.trained_digests, recipe.initial_layout
    documents = read_annotated(request.train, options, report := Report())
    unseen = [d for d in documents if not is_trained_on(d, trained_digests)]
    report.count("document", "omitted: the model was trained on it", len(documents) - len(unseen))
    check_has_entities(request.train, unseen, report)
    for line in report.lines():
        log(f"{request.train}: {line}")
    learn_layout(unseen, LayoutSettings(**request.layout_settings), initial_layout)  # validates
    return replace(request, options=options), unseen


def _predict_fold(
    request: TrainingRequest, train: list[Document], test: list[Document]
) -> tuple[list[DocumentPair], int]:
    """Return the pairs of `test` and its predictions, and the number of training sentences."""
    labels = {relation.label for document in train for relation in document.relations}
    settings = dict(request.layout_settings)
    if "symmetric" in settings:  # a small fold may lack a label
        settings["symmetric"] = [label for label in settings["symmetric"] if label in labels]
    with TemporaryDirectory() as name:
        path = Path(name, "train.jsonl")
        write_documents(invert_label_options(train, request.options), path)
        fold_request = replace(
            request,
            train=str(path),
            options=replace(request.options, **RECORD_OPTIONS),
            layout_settings=settings,
            holds_out_dev=False,
        )
        model = load(train_single_model(fold_request, Path(name, "run"), lambda _: None))
    pairs = list(zip(test, model.pipe(test), strict=True))
    return pairs, model.metrics["training_data"]["sentences"]
