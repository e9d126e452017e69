import json
import subprocess
import sys
from pathlib import Path

import pytest

import nnre_allennlp
from nnre_allennlp import Document, InputError
from nnre_allennlp.cli import main
from nnre_allennlp.common.document import Entity, Relation
from nnre_allennlp.common.text_digests import compute_text_digest
from nnre_allennlp.data.corpus.overlap import is_trained_on
from nnre_allennlp.data.layout import LayoutSettings, learn_layout
from nnre_allennlp.formats import ReadOptions, read_documents, write_documents
from nnre_allennlp.recipes.config_builder import ConfigBuilder, TrainingRequest
from nnre_allennlp.workflows import single_run
from nnre_allennlp.workflows.cross_validation import assign_folds
from nnre_allennlp.workflows.excerpts import iter_excerpts
from tests.support.documents import parse_markup
from tests.support.edited_archives import copy_archive
from tests.support.small_models import FIXTURES, read_records, write_records

TRAIN = FIXTURES / "train.jsonl"


def train(data=TRAIN, *flags):
    return main(["train", str(data), "-o", "run", "--recipe", "perceptron", *map(str, flags)])


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_train_returns_model_with_scores_and_omits_negated_relation():
    model = nnre_allennlp.train(TRAIN, output_directory="run", recipe="perceptron")
    low, high = model.metrics["relation_f1_interval"]
    assert 0 < low < model.metrics["relation_f1"] < high
    assert "works_for" in Path("run/README.md").read_text()
    text = "Ada Okonedu no longer works for Brellin Systems."
    unfiltered = nnre_allennlp.load("run", overrides={"model.asserted_only": False})
    assert unfiltered(text).relations and not model(text).relations


def test_train_replaces_only_own_files_and_only_on_success(capsys):
    Path("bad.jsonl").write_text("not JSON\n")
    assert (train("bad.jsonl"), train()) == (1, 0)
    archive = Path("run/model.tar.gz").read_bytes()
    Path("run/predictions.jsonl").write_text("mine")
    assert (train(FIXTURES / "dev.jsonl"), train("bad.jsonl", "--force"), train()) == (1, 1, 0)
    assert "already complete" in capsys.readouterr().err
    assert Path("run/model.tar.gz").read_bytes() == archive
    assert train(FIXTURES / "dev.jsonl", "--force") == 0
    assert Path("run/model.tar.gz").read_bytes() != archive
    assert Path("run/predictions.jsonl").read_text() == "mine"


def test_train_resumes_after_interruption(capsys):
    assert train() == 0
    for name in "README.md", "model.tar.gz", single_run.FINISHED_NAME:
        Path("run", name).unlink()
    assert train() == 0
    assert "Resuming" in capsys.readouterr().err and nnre_allennlp.load("run").relation_labels


def test_unlabeled_text_excludes_annotated_sentences():
    records = read_records(FIXTURES / "test.jsonl") + read_records(TRAIN)
    write_records(Path("raw.jsonl"), [{"text": record["text"]} for record in records])
    assert train(TRAIN, "--unlabeled", "raw.jsonl") == 0
    texts = {record["text"] for record in read_records("run/model-labeled.jsonl")}
    assert texts and texts.isdisjoint(record["text"] for record in read_records(TRAIN))


@pytest.mark.parametrize(
    "options",
    [
        ReadOptions(rename_entities={"Person": "Company", "Company": "Person"}),
        ReadOptions(rename_entities={"Person": "Company"}, drop_entities=["Company"]),
        ReadOptions(rename_relations={"works_for": "Other"}, no_relation=[]),
    ],
)
def test_student_reads_model_labels_unchanged_under_label_options(options):
    expected = Document(
        "Acme owns Zeta.",
        entities=[Entity(0, 4, "Company"), Entity(10, 14, "Company")],
        relations=[Relation(0, 1, options.rename_relations.get("works_for", "works_for"))],
    )
    write_documents([expected], Path("labeled.jsonl"))
    request = TrainingRequest(
        str(TRAIN), recipe="perceptron", options=options, model_labeled="labeled.jsonl"
    )
    train_path, *_ = ConfigBuilder(request, print).write(Path("config.jsonnet"))
    *_, actual = read_documents(train_path, options)
    assert (actual.entities, actual.relations) == (expected.entities, expected.relations)


def test_cross_validate_refuses_distilled_recipe(capsys):
    assert main(["cross-validate", str(TRAIN), "--recipe=distilled"]) == 1
    assert "needs a teacher" in capsys.readouterr().err


@pytest.mark.parametrize("recipe", ["distilled", "ensemble"])
def test_start_from_refuses_recipe_with_own_student(recipe):
    with pytest.raises(InputError, match="start_from replaces the recipe"):
        nnre_allennlp.train(
            TRAIN, output_directory="run", recipe=recipe, unlabeled=TRAIN, start_from="other"
        )


@pytest.mark.parametrize("key", ["validation_data_loader", "trainer.checkpointer", "model.type"])
def test_start_from_refuses_import_path_in_any_component(extractor_archive, key):
    copy_archive(extractor_archive, Path("edited.tar.gz"), {key: "subprocess.Popen"})
    with pytest.raises(InputError, match="not a registered name"):
        nnre_allennlp.train(TRAIN, output_directory="run", start_from="edited.tar.gz")


def test_overlap_detects_trained_sentence_within_document():
    digests = {compute_text_digest("Ada left.")}
    assert is_trained_on(parse_markup("[Tom|Person] came. [Ada|Person] left."), digests)
    assert not is_trained_on(parse_markup("[Tom|Person] came. Ada left."), digests)


def test_folds_partition_corpus_and_keep_equal_texts_together():
    documents = [Document(f"Text {index % 7}", id=index) for index in range(20)]
    folds = assign_folds(documents, 3, seed=0)
    assert sorted(document.id for fold in folds for document in fold) == list(range(20))
    assert sum(len({document.text for document in fold}) for fold in folds) == 7


def test_cross_validate_scores_every_relation(capsys):
    path = FIXTURES / "dev.jsonl"
    assert main(["cross-validate", str(path), "--recipe=perceptron", "--folds=2", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["relation_count"] == sum(len(r["relations"]) for r in read_records(path))
    assert summary["entity_f1_interval"][0] < summary["entity_f1"] < 1


@pytest.mark.parametrize("separator", [" ", "\n\n"])
def test_excerpts_omit_annotated_sentences_that_raw_text_splits_differently(separator):
    sentences = ["Ada Okoro left Brellin ! Bo stayed in Oslo", "OSLO ( AP ) _ Lena joined Acme"]
    path = write_records(Path("dev.jsonl"), [{"tokens": s.split()} for s in sentences])
    annotated = list(read_documents(path))
    raw = separator.join(["Omar works for Acme.", *sentences]) + "\n\nTom lives in Bergen."
    layout = learn_layout(list(read_documents(TRAIN)), LayoutSettings(passage_sentences=1))
    actual = [excerpt.text for excerpt in iter_excerpts([Document(raw)], layout, annotated)]
    assert actual == ["Omar works for Acme.", "Tom lives in Bergen."]


@pytest.mark.parametrize("pattern", [".", "**/*.jsonl"])
def test_train_refuses_output_directory_within_input(pattern, capsys):
    Path("train.jsonl").write_bytes(TRAIN.read_bytes())
    assert (train(pattern), train(TRAIN, "--unlabeled", pattern)) == (1, 1)
    assert capsys.readouterr().err.count("run is within the input") == 2
    assert train("*.jsonl") == 0


@pytest.mark.parametrize("pattern", [".", "**/*.jsonl"])
def test_train_refuses_output_directory_within_path_with_brackets(pattern, monkeypatch, capsys):
    Path("data [1]").mkdir()
    monkeypatch.chdir("data [1]")
    Path("train.jsonl").write_bytes(TRAIN.read_bytes())
    assert train(pattern) == 1
    assert "run is within the input" in capsys.readouterr().err


def test_train_reports_unreadable_unlabeled_file(capsys):
    Path("bad.pdf").write_text("junk")
    assert train(TRAIN, "--unlabeled", "bad.pdf") == 1
    error = capsys.readouterr().err
    assert "no readable text" in error and "bad.pdf" in error and "teacher" not in error
    assert train(TRAIN, "--unlabeled", "bad.pdf", FIXTURES / "unseen.jsonl") == 0
    assert "Skipped bad.pdf" in capsys.readouterr().err


def test_train_labels_all_of_piped_unlabeled_text():
    texts = ["Ada Okoro works for Northwind.", "Bo Lind left Oslo."]
    command = [Path(sys.executable).with_name("nnre"), "train", TRAIN, "-o", "run"]
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    flags = ["--recipe=perceptron", "--unlabeled", "-"]
    subprocess.run([*command, *flags], input=lines, text=True, check=True)
    assert sorted(r["text"] for r in read_records("run/model-labeled.jsonl")) == texts


def test_train_omits_thresholds_without_relations():
    records = [record | {"relations": []} for record in read_records(TRAIN)]
    assert train(write_records(Path("entities.jsonl"), records)) == 0
    assert "threshold" not in Path("run/README.md").read_text()
    assert "relation threshold" not in Path("run/out.log").read_text()


def cross_validate(data, *flags):
    return main(["cross-validate", str(data), "--folds=2", "--json", *flags])


def test_cross_validate_accepts_symmetric_label_that_one_fold_lacks(capsys):
    records = read_records(FIXTURES / "dev.jsonl")
    next(record for record in records if record["relations"])["relations"][0]["label"] = "rare"
    path = write_records(Path("corpus.jsonl"), records)
    assert cross_validate(path, "--recipe=perceptron", "--symmetric=rare") == 0
    assert cross_validate(path, "--recipe=perceptron", "--symmetric=absent") == 1
    assert "symmetric names absent" in capsys.readouterr().err


def test_cross_validate_overrides_archived_renames(capsys):
    assert train(TRAIN, "--rename-entity", "Company=Org") == 0
    scores = []
    for flags in [], ["--rename-entity=Company=Company"]:
        assert cross_validate(FIXTURES / "dev.jsonl", "--start-from=run", *flags) == 0
        scores.append(json.loads(capsys.readouterr().out)["relation_f1"])
    assert scores[1] > scores[0] / 2 > 0
