"""Dev and test F1 of perceptron.jsonnet over several seeds, by feature set and order.

python benchmarks/perceptron_accuracy.py data/conll04 --pipeline en_core_web_lg
"""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.data.data_loaders import SimpleDataLoader
from perceptron_setup import build_argument_parser, read_splits
from reporting import format_mean_and_stdev, print_heading, print_row

from nnre_allennlp.data.dataset_readers.relation_extraction import RelationExtractionReader
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.models.perceptron_pipeline import PerceptronPipeline
from nnre_allennlp.modules.analysis.analyser import Analyser
from nnre_allennlp.training.passage_data_loader import PassageLoader
from nnre_allennlp.training.perceptron_trainer import PerceptronTrainer

METRIC_NAMES = ("entity_f1", "relation_f1")
CONFIG = Path(__file__).parents[1] / "training_config" / "perceptron.jsonnet"
SLIDES = {
    "model.features": "slides",
    "model.tagger_weight": 0,
    "trainer.tagger_margin": 0,
    "trainer.ensemble_size": 1,
}
SECOND_ORDER = {"model.second_order": True}
VARIANTS = {
    "default": {},
    "second-order": SECOND_ORDER,
    "slides": SLIDES,
    "slides-second-order": SLIDES | SECOND_ORDER,
}


def main() -> None:
    parser = build_argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    arguments = parser.parse_args()
    logging.disable(logging.INFO)
    reader = RelationExtractionReader()
    train = PassageLoader(reader, str(arguments.data / "train.json"))
    vocab = Vocabulary.from_instances(train.iter_instances())
    dev = SimpleDataLoader(list(reader.read(arguments.data / "dev.json")), 256, vocab=vocab)
    test = read_splits(arguments.data, "test")
    sources = Analyser(pipeline=arguments.pipeline, lexicons=arguments.lexicons)

    print_heading("variant", "dev entities", "dev relations", "test entities", "test relations")
    for variant in arguments.variants:
        config = Params.from_file(CONFIG, VARIANTS[variant]).as_dict(quiet=True)
        del config["model"]["type"], config["model"]["sources"], config["trainer"]["type"]
        runs = []
        for seed in range(arguments.seeds):
            np.random.seed(seed)
            model = PerceptronPipeline(vocab, sources, **config["model"])
            with TemporaryDirectory() as directory:
                trainer = PerceptronTrainer(model, train, directory, dev, **config["trainer"])
                dev_metrics = trainer.train()
            test_metrics = Scores.of(zip(test, model.extract(test), strict=True)).metrics()
            runs.append(
                [dev_metrics[f"best_validation_{name}"] for name in METRIC_NAMES]
                + [test_metrics[name] for name in METRIC_NAMES]
            )
        print_row(variant, *map(format_mean_and_stdev, zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
