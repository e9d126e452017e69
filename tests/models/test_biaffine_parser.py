from pathlib import Path

import pytest
from allennlp.data.data_loaders import SimpleDataLoader
from allennlp.models.archival import load_archive
from allennlp.training.util import evaluate

TREEBANK = Path(__file__).parents[2] / "fixtures" / "treebank"


@pytest.fixture(scope="module")
def archive(parser_archive):
    return load_archive(parser_archive)


def scores(archive, path):
    loader = SimpleDataLoader(list(archive.dataset_reader.read(path)), 8, vocab=archive.model.vocab)
    return evaluate(archive.model, loader)


def test_parser_fits_treebank(archive):
    actual = scores(archive, TREEBANK / "train.conllu")
    assert actual["uas"] >= actual["las"] > 0.6
    assert actual["tag_accuracy"] > 0.6


def test_parser_metrics_count_every_word(archive):
    archive.model.eval()
    instances = list(archive.dataset_reader.read(TREEBANK / "dev.conllu"))
    unlabelled = [archive.dataset_reader.text_to_instance(i["words"].metadata) for i in instances]
    right = [
        (head, label) == gold
        for instance, tree in zip(
            instances, archive.model.forward_on_instances(unlabelled), strict=True
        )
        for head, label, gold in zip(
            tree["heads"],
            tree["dependencies"],
            zip(instance["heads"].labels, instance["dependencies"].labels, strict=True),
            strict=True,
        )
    ]
    assert scores(archive, TREEBANK / "dev.conllu")["las"] == pytest.approx(sum(right) / len(right))


def test_parser_counts_unseen_label_as_error(archive, tmp_path):
    (tmp_path / "new.conllu").write_text("1\tOh\t_\tINTJ\t_\t_\t0\tunheard\t_\t_\n")
    actual = scores(archive, tmp_path / "new.conllu")
    assert (actual["uas"], actual["las"], actual["tag_accuracy"]) == (1, 0, 0)


def test_parser_is_batch_invariant(archive):
    model = archive.model.eval()
    sentences = [["Go"], ["Omar", "sold", "it", "."], ["The", "zebra", "left", "Oslo", ","] * 3]
    instances = [archive.dataset_reader.text_to_instance(words) for words in sentences]
    assert model.forward_on_instances(instances) == list(map(model.forward_on_instance, instances))
