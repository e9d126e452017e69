import json
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import _jsonnet
import pytest

from nnre_allennlp.cli import main
from nnre_allennlp.formats import ReadOptions, read_documents, write_documents
from nnre_allennlp.recipes.catalog import list_recipes, scale_epoch_count
from tests.support.documents import build_relation_document, parse_markup
from tests.support.small_models import FIXTURES

RECIPES = Path(__file__).parents[2] / "training_config"
CORPUS = [build_relation_document(f"Zoé {index:02}") for index in range(40)]


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    write_documents(CORPUS, "all.jsonl")


def evaluated(path):
    return json.loads(_jsonnet.evaluate_file(str(path)))


def init(*arguments, output="mine.jsonnet"):
    assert main(["init", *arguments, "-o", output]) == 0
    return evaluated(output)


def read(config, key):
    settings = config["dataset_reader"].items()
    options = ReadOptions(
        **{name: value for name, value in settings if name in vars(ReadOptions())}
    )
    return list(read_documents(config[key], options))


@pytest.mark.parametrize("name", list_recipes())
def test_init_changes_only_paths_and_epochs_of_recipe(name, monkeypatch):
    monkeypatch.setattr("nnre_allennlp.recipes.encoder_choice._is_available", lambda _: False)
    config = init("all.jsonl", "all.jsonl", "--recipe", name)
    recipe = evaluated(RECIPES / f"{name}.jsonnet")
    recipe["train_data_path"] = recipe["validation_data_path"] = str(Path("all.jsonl").absolute())
    if "usual_epochs" in recipe["trainer"]:
        recipe["trainer"].setdefault("num_epochs", 4 * recipe["trainer"].pop("usual_epochs"))
    assert config == recipe


def test_init_scales_epochs_with_corpus_size():
    assert [scale_epoch_count(40, size) for size in (1, 225, 900, 3600, 10**6)] == [
        160,
        80,
        40,
        20,
        10,
    ]


def test_init_uses_available_gpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    assert init("all.jsonl")["trainer"]["cuda_device"] == 0


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--language", "en-GB"], "FacebookAI/roberta-base"),
        (["--language", "de"], "FacebookAI/xlm-roberta-base"),
        (["--language", "de", "--encoder", "some/german"], "some/german"),
    ],
)
def test_init_selects_encoder_by_language(flags, expected, capsys):
    assert init("all.jsonl", *flags)["model"]["embedder"]["source"] == expected
    assert f"Encoder: {expected}." in capsys.readouterr().err


def test_init_makes_encoder_path_absolute():
    Path("encoder").mkdir()
    embedder = init("all.jsonl", "--encoder", "encoder")["model"]["embedder"]
    assert embedder["source"] == str(Path("encoder").absolute())


@pytest.mark.parametrize("origin", [["--recipe", "lstm"], ["--start-from", "model.tar.gz"]])
def test_init_rejects_unused_encoder(origin, capsys):
    assert main(["init", "all.jsonl", *origin, "--encoder", "any", "-o", "mine.jsonnet"]) != 0
    assert "--encoder" in capsys.readouterr().err and not Path("mine.jsonnet").exists()


def test_init_splits_dev_and_applies_options_once():
    write_documents(CORPUS, "export.json", "spert")
    export = Path("export.json")
    export.write_text(export.read_text("utf-8"), "cp1252")
    swap = ["--rename-entity", "Person=Company", "--rename-entity", "Company=Person"]
    config = init("export.json", "--from", "spert", "--encoding", "cp1252", *swap)
    train, dev = read(config, "train_data_path"), read(config, "validation_data_path")
    assert (len(train), len(dev), len({d.text for d in train + dev})) == (34, 6, 40)
    assert {(d.text[:3], d.entities[0].label) for d in train + dev} == {("Zoé", "Company")}


def test_init_split_preserves_extra_keys():
    keys = {"answer": "accept", "meta": {"source": "news"}}
    write_documents([replace(document, extra=keys) for document in CORPUS], "all.jsonl")
    dev = read(init("all.jsonl"), "validation_data_path")
    assert [(document.extra, len(document.entities)) for document in dev] == [(keys, 2)] * 6


def test_init_quotes_options_and_names(capsys):
    label = "it's \"%s\" \\ ' + std.thisFile + '\n😀"
    write_documents([build_relation_document(label=label)], "a 'b' [c].jsonl")
    flags = ["--symmetric", label, "--language", "de", "--from", "records", "--skip-invalid"]
    config = init("a 'b' [c].jsonl", "a*.jsonl", *flags, output="my $HOME.jsonnet")
    given = {"symmetric": [label], "language": "de", "format": "records", "skip_invalid": True}
    assert config["dataset_reader"].items() >= given.items()
    assert shlex.split(capsys.readouterr().out)[1:] == [
        *("train", "my $HOME.jsonnet", "-s", "runs/my $HOME"),
        *("--include-package", "nnre_allennlp"),
    ]
    assert len(read(config, "train_data_path")) == 1
    assert len(read(config, "validation_data_path")) == 41


def test_init_prints_command_for_working_directory(capsys):
    Path(".allennlp_plugins").write_text("nnre_allennlp.plugin\n")
    Path("runs/mine").mkdir(parents=True)
    init("all.jsonl")
    assert capsys.readouterr().out.endswith("allennlp train mine.jsonnet -s runs/mine-2\n")


@pytest.mark.parametrize("name", ["mine.jsonnet", "mine.train.jsonl", "mine.dev.jsonl"])
def test_init_replaces_file_only_with_force(name, capsys):
    Path(name).write_text("precious")
    assert main(["init", "all.jsonl", "-o", "mine.jsonnet"]) == 1
    assert f"{name} exists" in capsys.readouterr().err
    assert Path(name).read_text() == "precious"
    init("all.jsonl", "--force")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("all.jsonl -o all.jsonl --force", "must end in .jsonnet"),
        (". -o mine.jsonnet", "among the input"),
        ("all.jsonl -o .", "is a directory"),
        ("missing.jsonl -o mine.jsonnet", "no such file"),
        ("other.jsonl -o mine.jsonnet", "too few documents"),
        ("all.jsonl other.jsonl -o mine.jsonnet", "cannot select an epoch"),
        ("all.jsonl -o mine.jsonnet --symmetric met", "It has: works_for"),
    ],
)
def test_init_writes_nothing_on_error(arguments, message, capsys):
    write_documents([parse_markup("[Oslo|Place]")], "other.jsonl")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["init", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_init_and_stats_do_not_import_allennlp():
    script = (
        "import sys; from nnre_allennlp.cli import main;"
        "assert not main(['stats', 'all.jsonl']);"
        "assert not main(['init', 'all.jsonl', '-o', 'a.jsonnet']);"
        "assert 'allennlp' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_init_asks_for_language_of_other_script(tmp_path, capsys):
    corpus = FIXTURES / "exports" / "doccano-chinese-init"
    assert main(["init", str(corpus), "-o", str(tmp_path / "a.jsonnet")]) == 1
    assert "--language" in capsys.readouterr().err
