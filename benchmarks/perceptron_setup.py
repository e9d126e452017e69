"""Arguments and pre-analysed examples for the perceptron benchmarks."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.common.document import Document
from nnre_allennlp.data.layout import Layout
from nnre_allennlp.formats import read_documents
from nnre_allennlp.modules.analysis.analyser import Analyser
from nnre_allennlp.perceptron.extractor import PerceptronExtractor
from nnre_allennlp.perceptron.hashed_passages import Analysis, HashedPassages
from nnre_allennlp.perceptron.padum import Margins
from nnre_allennlp.perceptron.settings import Settings
from nnre_allennlp.perceptron.training_loop import TrainingLoop

PADUM = Margins(negative=0.01, positive=1.0, are_dynamic=True)
EPOCH_COUNT = 20


class Examples(NamedTuple):
    analyses: list[Analysis]
    gold: list[Annotation]

    @classmethod
    def from_documents(
        cls, documents: Sequence[Document], layout: Layout, analyser: Analyser
    ) -> Examples:
        passage_groups = list(map(layout.split_document, documents))
        analyses = analyser([passage for group in passage_groups for passage in group.passages])
        return cls(
            analyses, [gold for group in passage_groups for gold in group.build_gold_annotations()]
        )

    def train_system(
        self, layout: Layout, settings: Settings, seed: int = 0
    ) -> PerceptronExtractor:
        system, generator = (
            PerceptronExtractor(layout.labels, settings),
            np.random.default_rng(seed),
        )
        training_loop = TrainingLoop(
            system, HashedPassages.from_analyses(self.analyses), self.gold, PADUM, generator
        )
        for _ in range(EPOCH_COUNT):
            training_loop.run_epoch()
        return system


def build_argument_parser(description: str) -> argparse.ArgumentParser:
    torch.set_num_threads(1)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data", type=Path, help="a directory with train.json, dev.json and test.json"
    )
    parser.add_argument("--pipeline", help="a spaCy pipeline's name or directory")
    parser.add_argument("--lexicons", nargs="+", default=[], metavar="FILE")
    return parser


def read_splits(directory: Path, *splits: str) -> list[Document]:
    return list(read_documents([directory / f"{split}.json" for split in splits]))
