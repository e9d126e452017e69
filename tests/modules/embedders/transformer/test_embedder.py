"""Compares the embedder with the encoder as transformers runs it on the whole text."""

import json
import random
import shutil
from functools import partial

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel, AutoTokenizer

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.data.passages import Passage
from nnre_allennlp.modules.embedders.transformer.embedder import TransformerEmbedder
from tests.support.small_encoders import ENCODER_SIZES, MODEL_TYPES, WINDOW_SIZE

TEXTS = ["Ada Okoro joined NORTHWIND in 2019 .", "Rain", "The company was founded by Zoë Müller"]


@torch.no_grad()
def embed_texts(embedder, *texts):
    words = [tuple(text.split(" ")) for text in texts]
    vectors, to_words = embedder([Passage(0, text_words, (text_words,)) for text_words in words])
    return [
        states[: len(text_words)]
        for states, text_words in zip(to_words(vectors), words, strict=True)
    ]


@pytest.mark.parametrize("model_type", MODEL_TYPES)
@torch.no_grad()
def test_embedder_matches_mean_of_reference_subword_states(encoders, model_type):
    tokenizer = AutoTokenizer.from_pretrained(encoders[model_type])
    encoder = AutoModel.from_pretrained(encoders[model_type])
    actual = embed_texts(
        TransformerEmbedder(encoders[model_type], "float32", masking=0.5).eval(), *TEXTS
    )
    for text, words in zip(TEXTS, actual, strict=True):
        encoding = tokenizer(
            " " + text, return_offsets_mapping=True, return_special_tokens_mask=True
        )
        states = encoder(torch.tensor([encoding["input_ids"]])).last_hidden_state[0, 1:-1]
        ends = [end for _, end in encoding["offset_mapping"][1:-1]]
        word_indices = torch.tensor([(" " + text)[:end].count(" ") - 1 for end in ends])
        expected = [
            states[word_indices == word_index].mean(dim=0) for word_index in range(len(words))
        ]
        assert_close(words, torch.stack(expected), atol=1e-4, rtol=1e-4)


def test_embedder_encodes_passage_longer_than_window(encoders):
    embedder = TransformerEmbedder(encoders["roberta"], "float32").eval()
    words = ["the", "company", "was", "in", "a"] * WINDOW_SIZE  # one subword each
    size = WINDOW_SIZE - 2
    whole, start, end = embed_texts(embedder, *map(" ".join, (words, words[:size], words[-size:])))
    assert_close(whole[: size // 2], start[: size // 2], atol=1e-4, rtol=1e-4)
    assert_close(whole[-size // 2 :], end[-size // 2 :], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("model_type", ["roberta", "bert"])
def test_embedder_returns_distinct_states_for_unusual_words(encoders, model_type):
    unusual_words = ["\u200b", "\x00", "🙂", "x" * 1_000_000, "end"]
    (states,) = embed_texts(
        TransformerEmbedder(encoders[model_type], "float32").eval(), " ".join(unusual_words)
    )
    assert states.isfinite().all() and len(states.unique(dim=0)) == len(unusual_words)


def test_subword_splitter_replaces_special_tokens_in_text(encoders):
    encoding = TransformerEmbedder(encoders["roberta"])._splitter(
        ["<s>", "<pad>", "</s>", "<mask>"]
    )
    assert {subword_id for ids in encoding.values() for subword_id in ids}.isdisjoint({0, 1, 2, 4})


@pytest.mark.parametrize("model_type", MODEL_TYPES)
@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_embedder_reduced_precision_approximates_float32(encoders, model_type, precision):
    exact, approximate = (
        torch.cat(embed_texts(TransformerEmbedder(encoders[model_type], dtype_name).eval(), *TEXTS))
        for dtype_name in ("float32", precision)
    )
    assert (approximate - exact).norm() < 0.05 * exact.norm()


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_embedder_reduced_precision_is_batch_independent(encoders, precision):
    embedder, rng = TransformerEmbedder(encoders["roberta"], precision).eval(), random.Random(0)
    texts = [
        " ".join(rng.choices(" ".join(TEXTS).split(), k=1 + index % 12)) for index in range(40)
    ]
    expected = [embed_texts(embedder, text)[0] for text in texts]
    assert_close(embed_texts(embedder, *texts), expected, atol=1e-4, rtol=1e-4)


def test_embedder_does_not_pad_inputs_in_inference(encoders):
    embedder = TransformerEmbedder(encoders["roberta"]).eval()
    texts = [("the",)] * 50 + [("qz" * 40,)]
    vectors, _ = embedder([Passage(0, words, (words,)) for words in texts])
    assert vectors[..., 0].numel() == 50 + 32


@pytest.mark.parametrize(
    ("model_type", "sizes"),
    [
        ("xlnet", {"d_model": 32, "n_layer": 1, "n_head": 2, "d_inner": 48}),  # has no length limit
        ("longformer", ENCODER_SIZES | {"attention_window": 8}),  # pads its input itself
        (
            "deberta-v2",
            ENCODER_SIZES | {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
        ),
        ("layoutlm", ENCODER_SIZES),  # always calls its pooler
        ("squeezebert", ENCODER_SIZES | {"embedding_size": 32}),
    ],
)
def test_embedder_supports_nonstandard_architectures(encoders, tmp_path, model_type, sizes):
    tokenizer = AutoTokenizer.from_pretrained(encoders["roberta"])
    config = AutoConfig.for_model(model_type, vocab_size=len(tokenizer), pad_token_id=1, **sizes)
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    exact, approximate = (
        embed_texts(TransformerEmbedder(str(tmp_path), dtype_name).eval(), "the company", "was in")
        for dtype_name in ("float32", "int8")
    )
    embedder = TransformerEmbedder(str(tmp_path)).train()
    vectors, to_words = embedder([Passage(0, ("the", "company"), ())])
    to_words(vectors)[..., 0].sum().backward()
    assert embedder._cases.weight.grad.any()
    assert (exact[0] - exact[1]).norm() > 0.15 * exact[0].norm()
    assert (approximate[0] - exact[0]).norm() < 0.1 * exact[0].norm()


def test_embedder_inference_copy_tracks_weights_and_is_not_saved(encoders):
    embedder = TransformerEmbedder(encoders["roberta"], "int8").eval()
    saved = {name: weight.clone() for name, weight in embedder.state_dict().items()}
    before = embed_texts(embedder, TEXTS[0])
    assert embedder.state_dict().keys() == saved.keys()

    embedder.train().pretrained.encoder.layer[0].output.dense.weight.data.mul_(3)
    assert not torch.allclose(embed_texts(embedder.eval(), TEXTS[0])[0], before[0], atol=0.1)
    embedder.load_state_dict(saved)
    assert_close(embed_texts(embedder, TEXTS[0]), before)


def test_embedder_masks_whole_words_in_training(encoders):
    embedder = TransformerEmbedder(encoders["roberta"], masking=0.3).train()
    words = ("Okoroqz",) * 400
    vectors, _ = embedder([Passage(0, words, (words,))])
    mask = embedder.pretrained.get_input_embeddings().weight[4]
    is_masked = (vectors[0] == mask).all(dim=-1).view(len(words), -1)
    assert is_masked.shape[1] > 1 and torch.equal(is_masked.any(dim=1), is_masked.all(dim=1))
    assert is_masked.float().mean().item() == pytest.approx(0.3, abs=0.07)


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_embedder_state_dict_contains_only_parameters(encoders, model_type):
    embedder = TransformerEmbedder(encoders[model_type])
    assert embedder.state_dict().keys() == dict(embedder.named_parameters()).keys()


def test_embedder_rejects_encoder_different_from_training(encoders, tmp_path):
    TransformerEmbedder(encoders["bert"], serialization_dir=str(tmp_path))
    with pytest.raises(InputError, match=r"roberta with the tokenizer .* came from .*bert with"):
        TransformerEmbedder(encoders["roberta"], serialization_dir=str(tmp_path))


def test_embedder_rejects_incomplete_or_corrupt_checkpoint(encoders, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    ignore_weights = shutil.ignore_patterns("*.safetensors", "*.bin")
    shutil.copytree(encoders["bert"], tmp_path / "saved", ignore=ignore_weights)
    weights, path = AutoModel.from_pretrained(encoders["bert"]).state_dict(), "~/saved"
    file = tmp_path / "saved" / "pytorch_model.bin"

    torch.save({name: weight for name, weight in weights.items() if "pooler" not in name}, file)
    embedding = TransformerEmbedder(path).pretrained.get_input_embeddings()
    assert torch.equal(embedding.weight, weights["embeddings.word_embeddings.weight"])

    torch.save({f"wrapper.{name}": weight for name, weight in weights.items()}, file)
    with pytest.raises(InputError, match=r"lacks \d+ weights"):
        TransformerEmbedder(path)
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(InputError, match="Could not load the encoder"):
        TransformerEmbedder(path)


def test_embedder_rejects_invalid_settings(encoders, tmp_path):
    with pytest.raises(InputError, match=r"has no config.json[\s\S]*model.embedder.source"):
        TransformerEmbedder(str(tmp_path))
    with pytest.raises(InputError, match="float32, bfloat16, int8"):
        TransformerEmbedder(encoders["bert"], "fp16")


@torch.no_grad()
def test_embedder_context_matches_encoding_of_surrounding_text(encoders):
    words = ["Rain", "fell", "and", "Ada", "Okoro", "joined", "NORTHWIND", "in", "2019", "."]
    embedder = TransformerEmbedder(encoders["roberta"], "float32", context=2).eval()
    spans = [(3, 6), (1, 2), (8, 10)]
    vectors, to_words = embedder([Passage(i, tuple(words[i:j]), (), words) for i, j in spans])
    for states, (start, stop) in zip(to_words(vectors), spans, strict=True):
        context_start = max(start - 2, 0)
        (context_states,) = embed_texts(embedder, " ".join(words[context_start : stop + 2]))
        expected = context_states[start - context_start : stop - context_start]
        assert_close(states[: stop - start], expected, atol=1e-4, rtol=1e-4)


def test_embedder_loads_half_precision_checkpoint_as_float32_silently(encoders, tmp_path, capfd):
    shutil.copytree(encoders["bert"], tmp_path, dirs_exist_ok=True)
    AutoModel.from_pretrained(encoders["bert"]).half().save_pretrained(tmp_path)
    capfd.readouterr()
    embedder = TransformerEmbedder(str(tmp_path))
    assert {weight.dtype for weight in embedder.parameters()} == {torch.float32}
    assert capfd.readouterr() == ("", "")


def test_embedder_passes_revision_to_every_download(encoders, monkeypatch):
    revisions = {}
    for loader in (AutoConfig, AutoTokenizer, AutoModel):

        def record_revision(*args, loader=loader, load_predictor=loader.from_pretrained, **kwargs):
            revisions.setdefault(loader, kwargs.get("revision"))
            return load_predictor(*args, **kwargs)

        monkeypatch.setattr(loader, "from_pretrained", record_revision)
    TransformerEmbedder(encoders["bert"], revision="v1")
    assert list(revisions.values()) == ["v1"] * 3


def test_archived_encoder_has_no_paths_and_ignores_settings_that_name_code(encoders, tmp_path):
    build_embedder = partial(TransformerEmbedder, encoders["bert"], serialization_dir=tmp_path)
    expected = embed_texts(build_embedder().eval(), *TEXTS)
    [config_path] = tmp_path.glob("encoder/*/config.json")
    for path in config_path.parent.iterdir():
        assert encoders["bert"] not in path.read_text()

    settings = json.loads(config_path.read_text())
    code_settings = {"attn_implementation": "unknown", "auto_map": {"AutoModel": "absent.Model"}}
    config_path.write_text(json.dumps(settings | code_settings))
    assert_close(embed_texts(build_embedder().eval(), *TEXTS), expected)
    config_path.write_text(json.dumps(settings | {"model_type": "vit"}))
    with pytest.raises(InputError, match="'vit' is not a supported text encoder"):
        build_embedder()
