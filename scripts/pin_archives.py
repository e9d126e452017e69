"""Writes the files of fixtures/archives/ for a new format version, by training tiny models.

    python -m scripts.pin_archives [KIND...]

Run it at the release that introduces a version, or with the KIND of a new network.
It never replaces a fixture.
"""

import base64
import io
import json
import re
import shutil
import sys
import tarfile
import zlib
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import spacy
import torch
import transformers
from allennlp.models.archival import load_archive
from spacy.training import Example

from nnre_allennlp.formats.records import from_record, to_record
from nnre_allennlp.modules.syntax.source import SyntaxSource
from tests.support.archive_fixtures import ARCHIVE_FIXTURES, SENTENCES, write_archive, write_dump
from tests.support.small_models import CONFIG, run_allennlp, write_records

TEXTS = ["Ada Okoro works for Northwind.", "Omar left Oslo!"]
NEW_TEXTS = ["Omar works for Oslo Ink. Ada left"]
ENTITIES = [[(0, 9, "Person"), (20, 29, "Firm")], [(0, 4, "Person"), (10, 14, "Place")]]
LABELS = ["works_for", "left"]
TREE = [("Ada", "PROPN", 2, "nsubj"), ("works", "VERB", 0, "root"), (".", "PUNCT", 2, "punct")]

EXTRACTOR = {"train_data_path": "train.jsonl", "validation_data_path": None}
EXTRACTOR |= {"dataset_reader.schema": False}  # with a schema, seeded weights predict few relations
CALIBRATION = [[0.6, 0.5], [0.4, -0.5]]  # seeded slopes could be negative
TABLE = {"model.mixed_precision": False, "trainer.stages": {"global": 1}}
LSTM = TABLE | {
    "model.embedder.word_dim": 4,
    "model.embedder.character_dim": 3,
    "model.encoder.hidden_dim": 5,
    "model.entity_scorer": {
        "type": "segments",
        "tag_dim": 2,
        "label_state_dim": 3,
        "hidden_dim": 7,
    },
    "model.relation_scorer.hidden_dim": 6,
}
PAPER = LSTM | {"model.syntax.tag_dim": 2, "model.syntax.encoder.hidden_dim": 3}
PAPER |= {"model.embedder.vectors.source": "glove.txt"}
PARSER = {
    "train_data_path": "tree.conllu",
    "validation_data_path": "tree.conllu",
    "model.encoder": {
        "word_dim": 3,
        "character_dim": 2,
        "spelling_dim": 4,
        "hidden_dim": 3,
        "layers": 2,
    },
    "model.arc_dim": 3,
    "model.dependency_dim": 2,
    "trainer.cuda_device": -1,
}
TRANSFORMER = TABLE | {
    "model.embedder.source": "tiny-roberta",
    "model.embedder.precision": "float32",
    "model.relation_scorer.argument_dim": 3,
    "model.relation_scorer.hidden_dim": 6,
}
DEFAULT = {
    "train_data_path": "nested.jsonl",
    "model.mixed_precision": False,
    "model.embedder.source": "tiny-roberta",
    "model.embedder.precision": "float32",
    "model.entity_scorer.hidden_dim": 5,
    "model.relation_scorer.hidden_dim": 3,
}
TREE_ENCODER = {
    "model.syntax.source": "parser/model.tar.gz",
    "model.tree_encoder": {"type": "tree_lstm", "hidden_dim": 3},
}
PERCEPTRON = {"model.hash_bits": 10, "model.second_order": True}
PERCEPTRON |= {"model.sources": {"syntax": "parser/model.tar.gz", "lexicons": ["places.txt"]}}
STACKED_PARSER = {"type": "parser", "archive": "parser/model.tar.gz", "trainable": True}
SPACY = {"model.syntax.source": "tiny-spacy", "model.embedder.vectors.source": "tiny-spacy"}
SPACY_SOURCES = {"pipeline": "tiny-spacy"}
MODEL_KINDS = {
    "parser": ("parser", PARSER),
    "lstm": ("lstm", LSTM | {"dataset_reader.schema": True}),
    "paper": ("paper", PAPER | {"model.syntax.source": "parser/model.tar.gz"}),
    "dump": ("paper", PAPER | {"model.syntax.source": "states.h5"}),
    "transformer": ("transformer", TRANSFORMER),
    "perceptron": ("perceptron", PERCEPTRON),
    "stacked": ("paper", PAPER | {"model.syntax.source": STACKED_PARSER}),
    "spacy": ("paper", PAPER | SPACY),
    "spacy-perceptron": ("perceptron", PERCEPTRON | {"model.sources": SPACY_SOURCES}),
    "extended-perceptron": ("perceptron", PERCEPTRON),
    "default": ("default", DEFAULT),
    "ensemble": ("ensemble", DEFAULT | {"model.ensemble_size": 2}),
    "tree": ("paper", PAPER | TREE_ENCODER),
    "bert": ("transformer", TRANSFORMER | {"model.embedder.source": "tiny-bert"}),
    "modernbert": ("transformer", TRANSFORMER | {"model.embedder.source": "tiny-modernbert"}),
}
for base_kind in ("lstm", "transformer", "perceptron"):
    # Warm-started on a corpus with a new entity label, nested entities and mention types.
    base_recipe, base_settings = MODEL_KINDS[base_kind]
    MODEL_KINDS[f"nested-{base_kind}"] = (
        base_recipe,
        base_settings
        | {
            "train_data_path": "nested.jsonl",
            "data_loader.start_from": f"{base_kind}/model.tar.gz",
        },
    )


def write_sources() -> None:
    records = [
        {
            "text": text,
            "entities": [
                dict(zip(("start", "end", "label"), entity, strict=True)) for entity in entities
            ],
            "relations": [{"head": 0, "tail": 1, "label": label}],
        }
        for text, entities, label in zip(TEXTS, ENTITIES, LABELS, strict=True)
    ]
    write_records(Path("train.jsonl"), records)
    records[0]["entities"].append({"start": 4, "end": 9, "label": "Family"})
    for entity, mention_type in zip(records[0]["entities"], ["NAM", "NOM", "NAM"], strict=True):
        entity["mention_type"] = mention_type
    write_records(Path("nested.jsonl"), records)
    write_spacy_pipeline()
    words = [
        f"{index}\t{word}\t_\t{tag}\t_\t_\t{head}\t{dependency}\t_\t_\n"
        for index, (word, tag, head, dependency) in enumerate(TREE, 1)
    ]
    Path("tree.conllu").write_text(("".join(words) + "\n") * 2)
    Path("glove.txt").write_text("works 1 -2 0.5\nleft 0 3 1\noslo -1 -1 2\n")
    Path("places.txt").write_text("Oslo\n")
    write_dump("states.h5")

    subwords = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", "or", "ĠO"]
    subwords += sorted(set("".join(TEXTS)) - {" "})
    vocab = {subword: index for index, subword in enumerate(subwords)}
    tokenizer = transformers.RobertaTokenizer(vocab=vocab, merges=[("o", "r"), ("Ġ", "O")])
    tokenizer.save_pretrained("tiny-roberta")
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 42}
    config = transformers.RobertaConfig(
        vocab_size=len(subwords), hidden_size=8, intermediate_size=6, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained("tiny-roberta")

    letters = sorted(set("".join(TEXTS).lower()) - {" "})
    subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "works", *letters]
    subwords += [f"##{letter}" for letter in letters]
    tokenizer = transformers.BertTokenizer(
        vocab={subword: index for index, subword in enumerate(subwords)}
    )
    sizes |= {"hidden_size": 8, "intermediate_size": 6, "vocab_size": len(tokenizer)}
    for model_type, layer_count in (("bert", 1), ("modernbert", 2)):
        sizes["num_hidden_layers"] = layer_count
        config = transformers.AutoConfig.for_model(model_type, pad_token_id=0, **sizes)
        transformers.AutoModel.from_config(config).save_pretrained(f"tiny-{model_type}")
        tokenizer.save_pretrained(f"tiny-{model_type}")


def write_spacy_pipeline() -> None:
    nlp = spacy.blank("en")
    nlp.tokenizer = spacy.tokenizer.Tokenizer(nlp.vocab)
    words = ["Ada", "works", "for", "Oslo"]
    for word, vector in zip(words, np.random.default_rng(0).normal(size=(4, 3)), strict=True):
        nlp.vocab.set_vector(word, vector)
    encoder = {"@architectures": "spacy.HashEmbedCNN.v2", "pretrained_vectors": True, "width": 4}
    encoder |= {"depth": 1, "embed_size": 8, "window_size": 1, "maxout_pieces": 2}
    nlp.add_pipe("tok2vec", config={"model": encoder | {"subword_features": False}})
    listener = {"tok2vec": {"@architectures": "spacy.Tok2VecListener.v1", "width": 4}}
    nlp.add_pipe("tagger", config={"model": listener})
    nlp.add_pipe("parser", config={"model": listener | {"hidden_width": 4}, "min_action_freq": 1})
    gold = {"tags": ["NNP", "VBZ", "IN", "NNP"], "heads": [1, 1, 1, 2]}
    gold["deps"] = ["nsubj", "ROOT", "prep", "pobj"]
    examples = [Example.from_dict(nlp.make_doc(" ".join(words)), gold)]
    nlp.update(examples, sgd=nlp.initialize(lambda: examples))
    nlp.to_disk("tiny-spacy")


def train_archive_members(kind: str, recipe: str, settings: dict) -> dict:
    settings = settings if kind == "parser" else EXTRACTOR | settings
    overrides = json.dumps(settings | {"trainer.num_epochs": 1})
    run_allennlp("train", CONFIG.with_name(f"{recipe}.jsonnet"), "-s", kind, "-o", overrides)
    with tarfile.open(f"{kind}/model.tar.gz") as archive:
        files = {info.name: archive.extractfile(info).read() for info in archive if info.isfile()}
    files["config.json"] = json.dumps(json.loads(files["config.json"])).encode()
    return {name: describe_member(name, contents) for name, contents in files.items()}


def describe_member(name: str, contents: bytes) -> object:
    if name.endswith(".npz"):
        return describe_arrays(dict(np.load(io.BytesIO(contents))))
    if not name.endswith(".th"):
        try:
            return contents.decode()
        except UnicodeDecodeError:
            return {"zlib": base64.b64encode(zlib.compress(contents)).decode()}
    state = describe_arrays(torch.load(io.BytesIO(contents)))
    if "_calibrator.lines" in state:
        state["_calibrator.lines"] = {"dtype": "float32", "values": CALIBRATION}
    if perceptrons := state.get("_extra_state", {}).get("weights"):
        count = 2 ** PERCEPTRON["model.hash_bits"]  # a weight in each slot, so all features count
        for slots, weights in perceptrons.values():
            del slots["values"]
            slots["count"], weights["shape"] = count, [count]
    return state


def describe_arrays(value: object) -> object:
    """Replace weights in `value` by their shapes, and other arrays by their values."""
    if isinstance(value, dict):
        return {key: describe_arrays(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(describe_arrays, value))
    if not isinstance(value, torch.Tensor | np.ndarray):
        return value
    array = np.asarray(value)
    if array.dtype.kind == "f" or array.dtype == np.int8:
        return {"dtype": array.dtype.name, "shape": array.shape}
    return {"dtype": array.dtype.name, "values": array.tolist()}


def record_behavior(kind: str, members: dict) -> dict:
    """Return the seeded archive's outputs, and update its resource fingerprints in `members`."""
    path = write_archive(members, "seeded.tar.gz")
    if kind == "parser":
        source = SyntaxSource.from_name(path)
        [(states, tags)] = source(SENTENCES[:1])
        rounded = [round(value, 5) for value in states.flatten().tolist()]
        return {"signature": source.signature, "states": rounded, "tags": tags.tolist()}

    shutil.unpack_archive(path, directory := Path(f"seeded-{kind}"))
    records = [name for name in members if name.endswith("training/record.json")]
    for name in records:
        shutil.rmtree((directory / name).parent)
    model = load_archive(directory).model.eval()
    members |= {name: (directory / name).read_text() for name in records}
    texts = TEXTS if kind == "dump" else TEXTS + NEW_TEXTS
    predictions = model.extract([from_record({"text": text}) for text in texts])
    return {"predictions": list(map(to_record, predictions))}


def format_fixture(fixture: dict) -> str:
    """Return `fixture` as JSON, with each array and prediction field on one line."""
    text = json.dumps(fixture, indent=1)
    return re.sub(r"\n {4,}|\n {3}(?=[]}])", " ", text) + "\n"


def main() -> None:
    with TemporaryDirectory() as temporary_directory, chdir(temporary_directory):
        write_sources()
        for kind, (recipe, settings) in MODEL_KINDS.items():
            is_requested = kind in sys.argv[1:] or not sys.argv[1:]
            if not is_requested and kind != "parser":  # other kinds contain the parser
                continue
            members = train_archive_members(kind, recipe, settings)
            fixture = {"members": members} | record_behavior(kind, members)
            layout = json.loads(members.get("vocabulary/layout_labels.txt", "{}"))
            path = ARCHIVE_FIXTURES / f"v{layout.get('format_version', 1)}-{kind}.json"
            if not path.exists():
                path.write_text(format_fixture(fixture))


if __name__ == "__main__":
    main()
