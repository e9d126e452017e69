import pytest

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.nn.table_filling.stages import schedule_stages

PAPER = {"entities": 20, "local": 20, "global": 260}


@pytest.mark.parametrize(
    ("weights", "initials"),
    [
        (PAPER, "E" * 20 + "L" * 20 + "G" * 260),
        (PAPER, "EL" + "G" * 13),
        (PAPER, "G"),
        ({"global": 1, "entities": 1}, "EEGG"),
        ({"entities": 1, "local": 3, "global": 0}, "ELLL"),
        ({"local": 99, "global": 1}, "LLG"),
    ],
    ids=["the paper's", "scaled", "one epoch", "in order", "no global stage", "a tiny last share"],
)
def test_schedule_stages_divides_epochs(weights, initials):
    assert "".join(stage.name[0] for stage in schedule_stages(weights, len(initials))) == initials


@pytest.mark.parametrize("weights", [{}, {"local": 0}, {"beam": 1}, {"local": 2, "global": -1}])
def test_schedule_stages_rejects_invalid_weights(weights):
    with pytest.raises(InputError, match="entities, local, global"):
        schedule_stages(weights, epochs=10)
