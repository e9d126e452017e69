import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from nnre_allennlp.cli import main

SAMPLES = Path(__file__).parents[2] / "fixtures" / "formats"


def convert(*arguments):
    return main(["convert", *map(str, arguments)])


def test_convert_reads_directory_of_every_format(tmp_path, capfd):
    output = tmp_path / "new" / "all.jsonl"
    assert convert(SAMPLES, "-o", output) == 0
    assert len(output.read_text().splitlines()) == 9
    printed = capfd.readouterr()
    assert printed.out == ""
    assert printed.err.startswith("Converted 9 documents, 28 entities, 19 relations to records.\n")


def test_convert_keeps_no_relation_labels_only_in_records(tmp_path, capfd):
    for name in "out.jsonl", "out.csv":
        convert(SAMPLES / "prodigy.jsonl", "-o", tmp_path / name)
    assert "No-rel" in (tmp_path / "out.jsonl").read_text()
    assert "No-rel" not in (tmp_path / "out.csv").read_text(encoding="utf-8")
    notes = capfd.readouterr().err
    assert notes.count("1 relation kept") == notes.count("1 relation omitted") == 1


def test_convert_passes_options_to_reader(capfd):
    options = "--from ace --ace-mention-types nam --rename-entity PER=Person --drop-entity ORG"
    assert convert(SAMPLES, *options.split()) == 0
    [entity] = json.loads(capfd.readouterr().out)["entities"]
    assert (entity["text"], entity["label"]) == ("Ada Okoro", "Person")


@pytest.mark.parametrize("target", ["records", "spert", "csv", "brat"])
def test_convert_failure_preserves_output(tmp_path, capfd, target):
    broken, output = tmp_path / "broken.jsonl", tmp_path / "out"
    broken.write_text('{"text": "Fine."}\n{"text": 7}\n')
    if target != "brat":
        output.write_text("precious")
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    assert convert(broken, "-o", output, "--to", target, "--force") == 1
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before
    assert capfd.readouterr().err.startswith(f"{broken}, line 2: ")


def test_convert_rejects_in_place_output(tmp_path):
    path = tmp_path / "corpus.json"
    path.write_bytes((SAMPLES / "spert.json").read_bytes())
    assert convert(path, "-o", path, "--force") == 1
    assert path.read_bytes() == (SAMPLES / "spert.json").read_bytes()


@pytest.mark.parametrize(
    "arguments", ["all.jsonl --to doccano", ".", "*.jsonl", "a.jsonl ./all.jsonl"]
)
def test_convert_rejects_output_among_inputs(tmp_path, monkeypatch, capfd, arguments):
    monkeypatch.chdir(tmp_path)
    Path("a.jsonl").write_text('{"text": "Once."}\n')
    assert convert(".", "-o", "all.jsonl") == 0
    assert convert(*arguments.split(), "-o", "all.jsonl") == 1
    assert "is also an input" in capfd.readouterr().err
    assert Path("all.jsonl").read_text() == '{"text": "Once."}\n'


def test_convert_works_in_pipe_without_heavy_imports():
    script = (
        "import sys; from nnre_allennlp.cli import main; main(['convert', '/dev/stdin']);"
        "assert not {'torch', 'spacy', 'allennlp'} & set(sys.modules)"
    )
    record = '{"text": "Zoë"}\n'.encode()
    run = subprocess.run([sys.executable, "-c", script], input=record, capture_output=True)
    assert (run.returncode, run.stdout) == (0, record)


def test_convert_removes_partial_output_on_sigterm(tmp_path):
    script = Path(sys.executable).with_name("nnre")
    command = [script, "convert", "/dev/stdin", "--from", "records", "-o", tmp_path / "out.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while process.poll() is None and not any(tmp_path.glob("*/out.jsonl")):
            time.sleep(0.01)
        process.terminate()
        assert process.wait() == 143
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("output", ["x.csv", "x.jsonl", "x.ann", "-"])
def test_convert_rejects_file_name_for_directory_format(tmp_path, monkeypatch, capfd, output):
    monkeypatch.chdir(tmp_path)
    Path("a.jsonl").write_text('{"text": "Once."}\n')
    assert convert("a.jsonl", "--to", "brat", "-o", output) == 1
    assert "written to a directory" in capfd.readouterr().err
    assert not Path(output).exists()


def test_convert_replaces_interface_only_with_force(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.jsonl").write_text('{"text": "Once."}\n')
    (interface := Path("b.json.interface.xml")).write_text("edited")
    arguments = "a.jsonl", "--to", "label-studio", "-o", "b.json"
    assert convert(*arguments) == 1
    assert interface.read_text() == "edited" and not Path("b.json").exists()
    assert convert(*arguments, "--force") == 0
    assert interface.read_text().startswith("<View>")
