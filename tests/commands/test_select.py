import json

from nnre_allennlp import Document
from nnre_allennlp.cli import main
from nnre_allennlp.data.corpus.validation_split import select_validation_indices
from nnre_allennlp.formats import read_documents
from nnre_allennlp.workflows.selection import select_passages
from tests.support.small_models import FIXTURES, read_records, write_records


def test_select_writes_new_passages_that_lead_to_source(extractor_archive, tmp_path):
    train, dev, test = (
        read_records(FIXTURES / f"{name}.jsonl") for name in ("train", "dev", "test")
    )
    text = "\n\n".join(record["text"] for record in train + dev + test)
    pile = write_records(tmp_path / "pile.jsonl", [{"id": "pile", "text": text}])
    flags = ["-n", "20", "--exclude", FIXTURES / "dev.jsonl", "--to", "label-studio"]
    arguments = ["select", extractor_archive, pile, *flags, "-o", tmp_path / "next.json"]
    assert main(list(map(str, arguments))) == 0
    tasks = [task["data"] for task in json.loads((tmp_path / "next.json").read_text())]
    assert (len(tasks), sum("nnre_random" in task for task in tasks)) == (20, 4)
    annotated_texts = {record["text"] for record in dev + train}
    for task in tasks:
        source = task["nnre_source"]
        assert text[source["start"] : source["end"]] == task["text"] not in annotated_texts
    assert 'value="works_for"' in (tmp_path / "next.json.interface.xml").read_text()


def test_select_without_model_avoids_near_duplicates():
    documents = [Document(f"The weekly staff report, number {n}.") for n in range(30)]
    documents.append(Document("Ada Okoro joined Northwind in May."))
    assert documents[-1] in select_passages(documents, None, 2, 0, seed=0)


def test_dev_split_prefers_random_passages():
    documents = list(read_documents(FIXTURES / "train.jsonl"))
    for document in documents[::3]:
        document.extra["nnre_random"] = True
    assert {index % 3 for index in select_validation_indices(documents, 0)} == {0}
