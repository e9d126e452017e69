"""Measures the assertion filter on the cases in fixtures/assertions, and its cost on a dev set.

python benchmarks/assertions.py MODEL TRAIN DEV [--cases tuning]

MODEL is trained on TRAIN, with CoNLL04's labels.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import nnre_allennlp
from nnre_allennlp.data.assertions.filtering import learn_assertion_filter
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.formats import read_documents

CASE_DIRECTORY = Path(__file__).parent.parent / "fixtures" / "assertions"


def main() -> None:
    """Print the triples that are reported without the filter and with it."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "train", "dev"):
        parser.add_argument(name)
    parser.add_argument("--cases", choices=("held_out", "tuning"), default="held_out")
    arguments = parser.parse_args()
    model = nnre_allennlp.load(arguments.model, overrides={"model.asserted_only": False})
    assertion_filter = learn_assertion_filter(list(read_documents(arguments.train)), "en")

    counts: Counter[tuple[str, str]] = Counter()
    lines = (CASE_DIRECTORY / f"{arguments.cases}.jsonl").read_text(encoding="utf-8").splitlines()
    for case in map(json.loads, lines):
        prediction, triple = model(case["text"]), tuple(case["triple"])
        filtered = assertion_filter.filter_relations(prediction)
        counts[case["kind"], "cases"] += 1
        counts[case["kind"], "unfiltered"] += triple in prediction.triples()
        counts[case["kind"], "filtered"] += triple in filtered.triples()
    for (kind, name), count in counts.items():
        print(f"{kind}, {name}: {count}")

    gold = list(read_documents(arguments.dev))
    unfiltered = list(model.pipe(gold))
    filtered_documents = list(map(assertion_filter.filter_relations, unfiltered))
    for name, predictions in ("unfiltered", unfiltered), ("filtered", filtered_documents):
        scores = Scores.of(list(zip(gold, predictions, strict=True)), ())
        print(f"dev relation F1, {name}: {100 * scores.relations.total.f1:.1f}")


if __name__ == "__main__":
    main()
