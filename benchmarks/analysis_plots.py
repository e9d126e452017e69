"""The paper's figures 6 and 7."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from nnre_allennlp.evaluation.analyses import relation_f1_by_distance, sentence_accuracy_by_length
from nnre_allennlp.evaluation.matching import DocumentPair


def plot_analyses(
    pairs: Mapping[str, Sequence[DocumentPair]],
    by_length: Sequence[str],
    by_distance: Sequence[str],
    path: Path,
) -> None:
    """Save to `path` a plot of the systems in `by_length` and one of those in `by_distance`."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    for name in by_length:
        bins = sentence_accuracy_by_length(pairs[name])
        left.plot(list(bins), [100 * r.accuracy for r in bins.values()], "o-", label=name)
    for name in by_distance:
        bins = relation_f1_by_distance(pairs[name])
        right.plot(list(bins), [100 * r.f1 for r in bins.values()], "o-", label=name)
    left.set(xlabel="words in the sentence", ylabel="sentences with no mistake (%)")
    right.set(xlabel="words between the arguments", ylabel="relation F1")
    for axes in (left, right):
        axes.set_ylim(bottom=0)
        axes.legend()
    figure.savefig(path, dpi=90)
