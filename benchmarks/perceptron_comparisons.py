"""The slides' comparisons of learners and of architectures, by cross-validation on train and dev.

python benchmarks/perceptron_comparisons.py data/conll04 --pipeline en_core_web_lg
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
from perceptron_setup import PADUM, Examples, build_argument_parser, read_splits
from reporting import format_mean_and_stdev, print_heading, print_row
from scipy.sparse import csr_matrix
from sklearn.model_selection import KFold
from sklearn.svm import SVC, LinearSVC

from nnre_allennlp.data.labels import DirectedLabel
from nnre_allennlp.data.layout import Layout, LayoutSettings, learn_layout
from nnre_allennlp.evaluation.scores import Counts
from nnre_allennlp.modules.analysis.analyser import Analyser
from nnre_allennlp.perceptron.extractor import PerceptronExtractor
from nnre_allennlp.perceptron.hashed_passages import HashedPassages
from nnre_allennlp.perceptron.padum import Margins, PadumLearner, Perceptrons
from nnre_allennlp.perceptron.settings import ARCHITECTURES, Settings
from nnre_allennlp.perceptron.sparse_features import SparseFeatures
from nnre_allennlp.perceptron.training_loop import TrainingExamples

Fold = tuple[Layout, Examples, Examples]
Learner = Callable[[SparseFeatures, np.ndarray, SparseFeatures, int], np.ndarray]
"""Maps training features, gold labels, test features and a seed to labels. 0 is no relation."""

HASH_BITS = Settings().hash_bits


def predict_with_perceptron(
    margins: Margins,
    epoch_count: int,
    train: SparseFeatures,
    gold: np.ndarray,
    test: SparseFeatures,
    seed: int,
) -> np.ndarray:
    perceptrons, generator = Perceptrons(gold.shape[1], HASH_BITS), np.random.default_rng(seed)
    order = np.concatenate([generator.permutation(len(gold)) for _ in range(epoch_count)])
    PadumLearner(perceptrons, train, gold, margins).learn(order)
    return select_labels(perceptrons(test))


def predict_with_svm(
    is_linear: bool, train: SparseFeatures, gold: np.ndarray, test: SparseFeatures, seed: int
) -> np.ndarray:
    """Use the perceptron's features. The slides' SVM has C = 1 and gamma = 1 / label count."""
    labels = select_labels(gold)
    classifier = LinearSVC(random_state=seed) if is_linear else SVC(gamma=1 / labels.max())
    features = np.unique(train.hashes)

    def to_matrix(bags: SparseFeatures) -> csr_matrix:
        columns = np.searchsorted(features, bags.hashes) % len(features)
        values = bags.values.astype(np.float64) * (features[columns] == bags.hashes)
        rows = csr_matrix((values, columns, bags.bounds), (len(bags.bounds) - 1, len(features)))
        rows.sum_duplicates()
        return rows

    return classifier.fit(to_matrix(train), labels).predict(to_matrix(test))


def select_labels(activations: np.ndarray) -> np.ndarray:
    return np.pad(activations, ((0, 0), (1, 0))).argmax(axis=1)


def iter_learners(seeds: int) -> Iterator[tuple[str, Learner, int]]:
    """Yield each learner with its name and seed count. The SVMs are deterministic."""
    margin_variants = {
        "PADUM": PADUM,
        "fixed uneven margins": PADUM._replace(are_dynamic=False),
        "averaged perceptron": Margins(),
    }
    for (name, margins), epoch_count in product(margin_variants.items(), (1, 5, 20)):
        duration = f"{epoch_count} epochs" if epoch_count > 1 else "1 epoch"
        yield f"{name}, {duration}", partial(predict_with_perceptron, margins, epoch_count), seeds
    yield "SVC, the slides' settings", partial(predict_with_svm, False), 1
    yield "LinearSVC", partial(predict_with_svm, True), 1


def compare_learners(folds: list[Fold], seeds: int) -> None:
    problems = []
    for layout, *splits in folds:
        system = PerceptronExtractor(layout.labels, Settings())
        problems.append(
            [
                TrainingExamples(
                    system, HashedPassages.from_analyses(split.analyses), split.gold
                ).build_relation_examples()
                for split in splits
            ]
        )
    print_heading("learner, on gold mentions", "precision", "recall", "F1", "seconds per fold")
    for name, learner, seed_count in iter_learners(seeds):
        start, runs = time.process_time(), [Counts() for _ in range(seed_count)]
        for (seed, counts), (train, (test, gold)) in product(enumerate(runs), problems):
            predicted = learner(*train, test, seed)
            rows = np.flatnonzero(predicted)
            add_counts(
                counts, int(gold.sum()), len(rows), int(gold[rows, predicted[rows] - 1].sum())
            )
        seconds = (time.process_time() - start) / seed_count / len(folds)
        print_row(name, *format_scores(runs), f"{seconds:.2f}")


def compare_architectures(folds: list[Fold], seeds: int) -> None:
    print_heading("architecture", "entity F1", "relation precision", "recall", "F1", "illegal")
    for architecture in ARCHITECTURES:
        entities, relations, invalid_count = defaultdict(Counts), defaultdict(Counts), 0
        for seed, (layout, train, test) in product(range(seeds), folds):
            system = train.train_system(layout, Settings(architecture), seed)
            for gold, predicted in zip(
                test.gold, system(HashedPassages.from_analyses(test.analyses)), strict=True
            ):
                for counts, gold_keys, predicted_keys in (
                    (entities[seed], gold.mentions.keys(), predicted.mentions.keys()),
                    (relations[seed], gold.relations.keys(), predicted.relations.keys()),
                ):
                    add_counts(
                        counts, len(gold_keys), len(predicted_keys), len(gold_keys & predicted_keys)
                    )
                invalid_count += sum(
                    not layout.labels.is_cell_valid(
                        head.label, (DirectedLabel(label, True),), tail.label
                    )
                    for head, label, tail in predicted.relations
                )
        invalid_fraction = invalid_count / sum(counts.predicted for counts in relations.values())
        entity_f1 = format_mean_and_stdev(counts.f1 for counts in entities.values())
        scores = format_scores(list(relations.values()))
        print_row(f"`{architecture}`", entity_f1, *scores, f"{invalid_fraction:.1%}")


def add_counts(counts: Counts, gold: int, predicted: int, correct: int) -> None:
    counts.gold += gold
    counts.predicted += predicted
    counts.correct += correct


def format_scores(runs: list[Counts]) -> list[str]:
    metric_names = "precision", "recall", "f1"
    return [format_mean_and_stdev(getattr(run, name) for run in runs) for name in metric_names]


def main() -> None:
    parser = build_argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    analyser = Analyser(pipeline=arguments.pipeline, lexicons=arguments.lexicons)
    documents, folds = read_splits(arguments.data, "train", "dev"), []
    for split_indices in KFold(5, shuffle=True, random_state=0).split(documents):
        splits = [[documents[index] for index in split] for split in split_indices]
        layout = learn_layout(splits[0], LayoutSettings())
        folds.append(
            (layout, *(Examples.from_documents(split, layout, analyser) for split in splits))
        )
    compare_learners(folds, arguments.seeds)
    print()
    compare_architectures(folds, arguments.seeds)


if __name__ == "__main__":
    main()
