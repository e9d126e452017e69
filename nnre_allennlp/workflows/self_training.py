"""Learns from unlabeled documents: teachers label them, and a student trains on those labels."""

import random
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nnre_allennlp.common.archives import ARCHIVE_NAME
from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.document import Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.common.file_io import is_regular_file
from nnre_allennlp.common.text_formatting import format_count, format_percent
from nnre_allennlp.evaluation.summary import Summary
from nnre_allennlp.formats import ReadOptions, Report, read_documents, write_documents
from nnre_allennlp.formats.file_discovery import list_input_files
from nnre_allennlp.formats.reading import read_valid_texts
from nnre_allennlp.inference.loading import load
from nnre_allennlp.recipes.catalog import DEFAULT_RECIPE, DISTILLED_RECIPE, ENSEMBLE_RECIPE
from nnre_allennlp.recipes.config_builder import TrainingRequest
from nnre_allennlp.workflows.excerpts import iter_excerpts, sample_stream
from nnre_allennlp.workflows.pseudo_labels import merge_predictions
from nnre_allennlp.workflows.single_run import Log, train_single_model

MODEL_LABELED_NAME = "model-labeled.jsonl"


class SelfTrainingPlan(NamedTuple):
    """The models to train, and the number of unlabeled passages that the teachers label."""

    teacher_recipe: str
    student_recipe: str
    teacher_count: int = 2
    excerpt_count: int = 1000


DISTILLATION_PLANS = {
    # A small student needs more passages, and is quick to train on them.
    DISTILLED_RECIPE: SelfTrainingPlan(
        DEFAULT_RECIPE, DISTILLED_RECIPE, teacher_count=1, excerpt_count=5000
    ),
    ENSEMBLE_RECIPE: SelfTrainingPlan(ENSEMBLE_RECIPE, DEFAULT_RECIPE, teacher_count=1),
}
"""The result of these recipes is the student. Any other recipe is both teacher and student."""


def check_unlabeled(request: TrainingRequest, unlabeled: Sequence[str]) -> None:
    """Raise InputError if the paths `unlabeled` have no text in the encoding of `request`."""
    if not all(map(is_regular_file, list_input_files(unlabeled, ReadOptions(annotations=False)))):
        return  # a pipe can be read only once
    errors: list[str] = []
    if not any(
        d.text.strip() for d in _read_unlabeled(request, unlabeled, Report(), errors.append)
    ):
        raise InputError("\n  ".join(["--unlabeled has no readable text.", *errors[:5]]))


def train_with_unlabeled(
    request: TrainingRequest, unlabeled: Sequence[str], directory: Path, log: Log
) -> None:
    """Train teachers and a student, and copy the resulting archive into `directory`.

    A student that is worse on dev than its teacher is discarded, except in `DISTILLATION_PLANS`.

    Args:
        request: The annotated data and the student's recipe.
        unlabeled: The files, directories or globs of unlabeled documents.
        directory: The run directory, which gets one subdirectory per model.
        log: Receives progress messages.

    Raises:
        InputError: If a recipe of `DISTILLATION_PLANS` finds no passage in `unlabeled`.
    """
    archive = _train_models(request, unlabeled, directory, log)
    with write_atomically(directory / ARCHIVE_NAME) as temporary_path:
        shutil.copyfile(archive, temporary_path)


def _train_models(
    request: TrainingRequest, unlabeled: Sequence[str], directory: Path, log: Log
) -> Path:
    """Train the models of `train_with_unlabeled`, and return the archive of the selected one."""
    is_distilled = request.recipe in DISTILLATION_PLANS
    plan = DISTILLATION_PLANS.get(request.recipe, SelfTrainingPlan(request.recipe, request.recipe))
    # The teachers never train on dev, so that it remains held out for their student.
    teacher_request = replace(request, recipe=plan.teacher_recipe, allows_refit=False)

    def train_teacher(index: int) -> Path:
        log(f"Training teacher {index + 1} of {plan.teacher_count}.")
        return train_single_model(
            replace(teacher_request, seed_offset=index),
            directory / f"teacher-{index + 1}",
            log if index == 0 else _discard_message,
        )

    teachers = [train_teacher(0)]
    teacher_metrics = load(teachers[0]).metrics
    if not is_distilled and "entity_f1" not in teacher_metrics:
        log("Without a dev score, no student can be selected, so --unlabeled is not used.")
        return teachers[0]
    teachers += map(train_teacher, range(1, plan.teacher_count))
    if not (labeled_path := directory / MODEL_LABELED_NAME).exists():
        _label_excerpts(teachers, request, unlabeled, plan.excerpt_count, labeled_path, log)

    may_refit = True
    if count := sum(1 for _ in read_documents(labeled_path)):
        log(f"Training the student, with {format_count(count, 'model-labeled passage')}.")
        student_request = replace(
            request, recipe=plan.student_recipe, model_labeled=str(labeled_path)
        )
        student = train_single_model(student_request, directory / "student", _discard_message)
        student_metrics = load(student).metrics
        student_f1, teacher_f1 = _get_f1(student_metrics), _get_f1(teacher_metrics)
        scores = f"{format_percent(student_f1)}, and its teacher's {format_percent(teacher_f1)}"
        log(f"The student's dev F1 is {scores}.")
        if is_distilled:
            log(f"The result is the student. Its teacher is in {teachers[0].parent}.")
        if is_distilled or student_f1 >= teacher_f1 > 0:
            return student
        may_refit = "is_refit" in student_metrics
    elif is_distilled:
        raise InputError("--unlabeled has no text that is not annotated, so there is no student.")
    log("The unlabeled documents do not help, so the model uses only the annotated data.")
    if not may_refit:  # training `request` would reproduce the first teacher
        return teachers[0]
    return train_single_model(request, directory / "supervised", _discard_message)


def _label_excerpts(
    archives: Sequence[Path],
    request: TrainingRequest,
    unlabeled: Sequence[str],
    count: int,
    output_path: Path,
    log: Log,
) -> None:
    """Write the labels that the models in `archives` give to `count` sampled passages."""
    teachers = [load(archive, overrides={"model.threshold": 0}) for archive in archives]
    layout = teachers[0].layout
    annotated = read_documents(filter(None, [request.train, request.dev]), request.options)
    documents = _read_unlabeled(request, unlabeled, report := Report(), log)
    excerpts = iter_excerpts(documents, layout, annotated)
    sample = sample_stream(excerpts, count, random.Random(request.seed))
    for line in report.lines():
        log(f"unlabeled: {line}")
    log(f"Labeling {format_count(len(sample), 'passage')}.")
    predictions = zip(*(teacher.pipe(sample) for teacher in teachers), strict=True)
    labeled = (merge_predictions(group, layout.labels.symmetric) for group in predictions)
    write_documents(labeled, output_path)


def _read_unlabeled(
    request: TrainingRequest, unlabeled: Sequence[str], report: Report, log: Log
) -> Iterator[Document]:
    return read_valid_texts(unlabeled, ReadOptions(encoding=request.options.encoding), report, log)


def _get_f1(metrics: Summary) -> float:
    return metrics.get("relation_f1" if metrics.get("relation_count") else "entity_f1", 0.0)


def _discard_message(message: str) -> None:
    pass
