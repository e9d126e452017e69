import pytest
import spacy

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.modules.resources.archived_pipeline import load_archived_pipeline


def load_copy(source, serialization_dir):
    return load_archived_pipeline(str(source), spacy.load, "pipeline", serialization_dir)


@pytest.fixture
def source(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.config["paths"]["train"] = "/home/ada/train.spacy"
    nlp.to_disk(tmp_path / "source")
    return tmp_path / "source"


def test_archived_pipeline_contains_no_training_paths(source, tmp_path):
    assert load_copy(source, tmp_path / "run").pipe_names == ["sentencizer"]
    [config_path] = tmp_path.glob("run/pipeline/*/config.cfg")
    assert "/home/ada" not in config_path.read_text()


@pytest.mark.parametrize(
    ("original", "replacement"),
    [
        ('lang = "en"', 'lang = "en.examples"'),
        ('factory = "sentencizer"', 'factory = "nnre"'),
        ('factory = "sentencizer"', 'source = "xx_absent"'),
        ("after_creation = null", 'after_creation = {"@callbacks": "absent.v1"}'),
        ("punct_chars = null", 'punct_chars = {"@readers": "srsly.read_json.v1", "path": "a"}'),
    ],
)
def test_archived_pipeline_rejects_config_outside_allow_list(
    source, tmp_path, original, replacement
):
    load_copy(source, tmp_path / "run")
    [config_path] = tmp_path.glob("run/pipeline/*/config.cfg")
    config_path.write_text(config_path.read_text().replace(original, replacement))
    with pytest.raises(InputError, match="which an archive may not contain"):
        load_copy(source, tmp_path / "run")


def test_archived_pipeline_rejects_unsupported_component_before_copying(source, tmp_path):
    nlp = spacy.load(source)
    nlp.add_pipe("merge_entities")
    nlp.to_disk(source)
    with pytest.raises(InputError, match="factory = 'merge_entities'"):
        load_copy(source, tmp_path / "run")
    assert not list(tmp_path.glob("run/pipeline/*"))
