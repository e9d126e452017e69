"""The perceptron pipeline's speed on one thread, beside python-crfsuite's in the same run.

python benchmarks/perceptron_speed.py data/conll04
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pycrfsuite
from allennlp.common.util import lazy_groups_of
from perceptron_setup import EPOCH_COUNT, Examples, build_argument_parser, read_splits
from reporting import print_heading, print_row

from nnre_allennlp.common.annotations import Annotation, Mention
from nnre_allennlp.data.layout import LayoutSettings, learn_layout
from nnre_allennlp.modules.analysis.analyser import Analyser
from nnre_allennlp.perceptron import hashed_passages, hashing, spelling
from nnre_allennlp.perceptron.extractor import PerceptronExtractor
from nnre_allennlp.perceptron.features import WINDOW, extract_word_features
from nnre_allennlp.perceptron.hashed_passages import Analysis, HashedPassages
from nnre_allennlp.perceptron.settings import Settings
from nnre_allennlp.perceptron.training_loop import TrainingExamples

Job = Callable[[], object]
ROUND_COUNT = 9
BATCH_SIZE = 100

iter_batches = partial(lazy_groups_of, group_size=BATCH_SIZE)


def extract_crf_features(passage: Analysis) -> list[tuple[str, ...]]:
    """Return the word features as strings. CRFsuite adds the previous label itself."""
    forms = [word.lower() for word in passage.words]
    windowed = [forms, list(map(spelling.get_word_shape, passage.words))]
    if passage.tags:
        windowed += [list(passage.tags), [tag[:1] for tag in passage.tags]]
    columns = [[""] * len(forms)]
    for phrases in passage.classes:
        labels, boundary_flags = [""] * len(forms), [0] * len(forms)
        for start, end, label in phrases:
            labels[start:end] = [label] * (end - start)
            boundary_flags[start] += 1
            boundary_flags[end - 1] += 2
        for paired_values in boundary_flags, forms:
            columns.append([f"{a}|{b}" for a, b in zip(labels, paired_values, strict=True)])
    for row in windowed:
        padded = [""] * WINDOW + row + [""] * WINDOW
        columns += [padded[shift : shift + len(row)] for shift in range(2 * WINDOW + 1)]
    named_columns = [map(f"{index}=".__add__, column) for index, column in enumerate(columns)]
    return list(zip(*named_columns, strict=True))


def encode_bio_tags(gold: Annotation, length: int) -> list[str]:
    tags = ["O"] * length
    for start, end, label in gold.mentions:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags


def train_crf(train: Examples, directory: str) -> pycrfsuite.Tagger:
    trainer = pycrfsuite.Trainer("ap", {"max_iterations": EPOCH_COUNT}, verbose=False)
    for passage, gold in zip(*train, strict=True):
        trainer.append(extract_crf_features(passage), encode_bio_tags(gold, len(passage.words)))
    trainer.train(path := str(Path(directory, "crf")))
    tagger = pycrfsuite.Tagger()
    tagger.open(path)
    return tagger


def detect_mentions(system: PerceptronExtractor, passages: list[Analysis]) -> None:
    for batch in iter_batches(passages):
        system.detect_mentions(HashedPassages.from_analyses(batch))


def run_all_stages(system: PerceptronExtractor, passages: list[Analysis]) -> None:
    for batch in iter_batches(passages):
        system(HashedPassages.from_analyses(batch))


def build_relation_job(system: PerceptronExtractor, test: Examples) -> Job:
    """Return a job that detects relations between gold mentions, as in the slides."""
    inputs: list[tuple[list[Analysis], list[list[Mention]], object]] = []
    for passages, gold in zip(*map(iter_batches, test), strict=True):
        entities = TrainingExamples(
            system, HashedPassages.from_analyses(passages), gold
        ).build_entity_beam()
        inputs.append((passages, [sorted(item.mentions) for item in gold], entities))

    def job() -> None:
        for passages, mentions, entities in inputs:
            text = HashedPassages.from_analyses(passages)
            system.detect_relations(text, text.to_spans(mentions), entities)

    return job


def clear_word_caches() -> None:
    for cached in (
        spelling.get_word_shape,
        spelling._digest_spelling,
        hashing.compute_digest,
        hashed_passages._digest_word,
    ):
        cached.cache_clear()


def measure_cpu_seconds(job: Job) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def main() -> None:
    arguments = build_argument_parser(__doc__).parse_args()
    analyser = Analyser(pipeline=arguments.pipeline, lexicons=arguments.lexicons).eval()
    training, held_out = (read_splits(arguments.data, *p) for p in (["train"], ["dev", "test"]))
    layout = learn_layout(training, LayoutSettings())
    train, test = (
        Examples.from_documents(documents, layout, analyser) for documents in (training, held_out)
    )
    first_order, second_order_system = (
        train.train_system(layout, Settings(second_order=o)) for o in (False, True)
    )
    extended = train.train_system(layout, Settings(features="extended", tagger_weight=0.5))
    passages = test.analyses
    assert (
        len(extract_crf_features(passages[0])[0])
        == extract_word_features(HashedPassages.from_analyses(passages)).shape[1]
    )

    def predict_documents(system: PerceptronExtractor) -> None:
        for passage_groups in iter_batches(list(map(layout.split_document, held_out))):
            predictions = iter(
                system(
                    HashedPassages.from_analyses(
                        analyser([p for group in passage_groups for p in group.passages])
                    )
                )
            )
            for group in passage_groups:
                layout.merge_passages(group, [next(predictions) for _ in group.passages])

    with TemporaryDirectory() as directory:
        crf = train_crf(train, directory)
        jobs: dict[str, Job] = {
            "python-crfsuite": lambda: [
                crf.tag(extract_crf_features(passage)) for passage in passages
            ],
            "mention detection": partial(detect_mentions, first_order, passages),
            "mention detection, second order": partial(
                detect_mentions, second_order_system, passages
            ),
            "relation detection, given mentions": build_relation_job(first_order, test),
            "all stages": partial(run_all_stages, first_order, passages),
            "all stages, extended": partial(run_all_stages, extended, passages),
            "documents": partial(predict_documents, first_order),
            "documents, extended": partial(predict_documents, extended),
        }
        times: dict[str, list[tuple[float, float]]] = {name: [] for name in jobs}
        for _ in range(ROUND_COUNT):
            for name, job in jobs.items():
                clear_word_caches()
                times[name].append((measure_cpu_seconds(job), measure_cpu_seconds(job)))

    word_count = sum(len(passage.words) for passage in passages)
    rates = {
        name: [word_count / statistics.median(durations) for durations in zip(*rounds, strict=True)]
        for name, rounds in times.items()
    }
    print_heading("words/s", "cold", "warm")
    for name, job_rates in rates.items():
        print_row(name, *(f"{round(value, -2):,.0f}" for value in job_rates))
    for name, job_name, baseline_name in (
        ("mention detection / python-crfsuite", "mention detection", "python-crfsuite"),
        ("first order / second order", "mention detection", "mention detection, second order"),
        ("documents, slides / extended", "documents", "documents, extended"),
    ):
        ratios = zip(rates[job_name], rates[baseline_name], strict=True)
        print_row(name, *(f"{actual / reference:.2f}×" for actual, reference in ratios))


if __name__ == "__main__":
    main()
