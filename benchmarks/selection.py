"""Simulates the annotation loop, with gold as the annotator, for `nnre select` and random choice.

python benchmarks/selection.py TRAIN DEV [--recipe perceptron] [--symmetric LABEL]

Each document of TRAIN is a candidate, so use a corpus of sentences. It prints relation F1 on DEV
against annotated words.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev
from tempfile import TemporaryDirectory

from nnre_allennlp import Document, LoadedModel, load
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.formats import read_documents, write_documents
from nnre_allennlp.recipes.config_builder import TrainingRequest
from nnre_allennlp.workflows.selection import select_passages
from nnre_allennlp.workflows.single_run import train_single_model

SENTENCE_COUNTS = (50, 130, 210, 300)


def train_model(documents: list[Document], arguments: argparse.Namespace, seed: int) -> LoadedModel:
    """Train on `documents` with `seed`, holding out dev data as `nnre train` does."""
    with TemporaryDirectory() as name:
        write_documents(documents, path := Path(name, "train.jsonl"))
        settings = {"symmetric": arguments.symmetric}
        request = TrainingRequest(
            str(path), None, arguments.recipe, seed=seed, layout_settings=settings
        )
        return load(train_single_model(request, Path(name, "run"), lambda _: None))


def main() -> None:
    """Print the mean words and F1 of each strategy at each size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("--recipe", default="perceptron")
    parser.add_argument("--symmetric", action="append", default=[])
    arguments = parser.parse_args()
    corpus = {document.text: document for document in read_documents(arguments.train)}
    dev = list(read_documents(arguments.dev))
    results = defaultdict(list)
    for seed in (1, 2, 3):
        for strategy, random_fraction in ("random", 1.0), ("select", 0.2):
            texts = random.Random(seed).sample(list(corpus), SENTENCE_COUNTS[0])
            model = None
            for count in SENTENCE_COUNTS:
                pool = [document for text, document in corpus.items() if text not in texts]
                if model is not None:
                    batch = select_passages(pool, model, count - len(texts), random_fraction, seed)
                    texts += [document.text for document in batch]
                model = train_model([corpus[text] for text in texts], arguments, seed)
                scores = Scores.of(
                    list(zip(dev, model.pipe(dev), strict=True)), arguments.symmetric
                )
                word_count = sum(len(text.split()) for text in texts)
                results[strategy, count].append((word_count, 100 * scores.relations.total.f1))
    for (strategy, count), rows in results.items():
        words, f1 = zip(*rows, strict=True)
        print(f"| {strategy} | {count} | {mean(words):,.0f} | {mean(f1):.1f} ± {stdev(f1):.1f} |")


if __name__ == "__main__":
    main()
