import pytest

from nnre_allennlp.recipes import encoder_choice
from nnre_allennlp.recipes.catalog import load_recipe
from tests.support.documents import parse_markup

NAMES = parse_markup("[Ada|Person] joined [Northwind|Company].")
TERMS = parse_markup("[Parsing|Task] with a [CRF|Method] needs [treebanks|Data].")


@pytest.mark.parametrize(
    ("recipe", "language", "document", "is_online", "expected"),
    [
        ("default", "en", NAMES, True, "deepset/roberta-base-squad2"),
        ("default", "en", NAMES, False, "FacebookAI/roberta-base"),
        ("default", "en", TERMS, True, "FacebookAI/roberta-base"),
        ("ensemble", "en", NAMES, True, "deepset/roberta-base-squad2"),
        ("pretraining", "en", NAMES, True, "deepset/roberta-base-squad2"),
        ("transformer", "en", NAMES, True, "FacebookAI/roberta-base"),
        ("default", "de", NAMES, True, "FacebookAI/xlm-roberta-base"),
        ("distilled", "de", NAMES, True, encoder_choice.SMALL_MULTILINGUAL_ENCODER),
    ],
)
def test_set_encoder_follows_language_and_entities(
    recipe, language, document, is_online, expected, monkeypatch
):
    def download_file(*arguments):
        if not is_online:
            raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download_file)
    config, messages = load_recipe(recipe), []
    config["dataset_reader"]["language"] = language
    encoder_choice.set_encoder(config, recipe, None, [document], messages.append)
    assert config["model"]["embedder"]["source"] == expected and expected in messages[-1]
