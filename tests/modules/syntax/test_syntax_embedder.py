import pytest
import torch
from allennlp.common import Params
from torch.testing import assert_close

from nnre_allennlp.data.passages import Passage
from nnre_allennlp.modules.encoders.encoder import concatenate_bidirectional_states
from nnre_allennlp.modules.syntax.syntax_embedder import SyntaxEmbedder
from nnre_allennlp.nn.segments import compute_boundary_states

FIRST_SENTENCE, SECOND_SENTENCE = ("Omar", "left", "."), ("The", "company", "builds", "boats", ".")
LONG_PASSAGE, SHORT_PASSAGE = (
    Passage(0, FIRST_SENTENCE + SECOND_SENTENCE, (FIRST_SENTENCE, SECOND_SENTENCE)),
    Passage(0, FIRST_SENTENCE, (FIRST_SENTENCE,)),
)
ENCODER = {"type": "lstm", "hidden_dim": 4}


@pytest.fixture
def build_embedder(parser_archive):
    source = str(parser_archive)
    return lambda **settings: SyntaxEmbedder.from_params(
        Params({"source": source, **settings})
    ).eval()


def test_syntax_embedder_is_batch_independent(build_embedder):
    embedder = build_embedder(tag_dim=3, encoder=dict(ENCODER))
    batched, unbatched = embedder([LONG_PASSAGE, SHORT_PASSAGE]), embedder([SHORT_PASSAGE])
    assert batched.shape == (2, 8, 3 + embedder.get_state_dim())
    assert_close(batched[1, :3], unbatched[0])


def test_syntax_embedder_parses_each_sentence_separately(build_embedder):
    features = build_embedder(encoder=dict(ENCODER))(
        [LONG_PASSAGE, SHORT_PASSAGE, Passage(0, SECOND_SENTENCE, (SECOND_SENTENCE,))]
    )
    assert_close(features[0], torch.cat([features[1, :3], features[2, :5]]))


def test_syntax_embedder_offsets_heads_of_later_sentences(build_embedder):
    embedder = build_embedder()
    first, second = embedder._source.parse_trees([FIRST_SENTENCE, SECOND_SENTENCE])
    trees = embedder.parse_trees([LONG_PASSAGE, SHORT_PASSAGE], torch.device("cpu"))
    assert trees.heads.tolist() == [
        first.heads.tolist() + [head and head + 3 for head in second.heads.tolist()],
        first.heads.tolist() + [0] * 5,
    ]
    assert_close(trees.dependencies[0], torch.cat([first.dependencies, second.dependencies]))


def test_syntax_embedder_without_encoder_returns_only_tags(build_embedder):
    embedder = build_embedder(tag_dim=3)
    assert (embedder([SHORT_PASSAGE]).shape, embedder.get_state_dim()) == ((1, 3, 3), 0)


def test_syntax_embedder_with_zero_tag_dim_returns_only_states(build_embedder):
    embedder = build_embedder(tag_dim=0, encoder=dict(ENCODER))
    assert embedder.get_tag_dim() == 0
    assert_close(embedder([SHORT_PASSAGE])[0], embedder._source([FIRST_SENTENCE])[0].states)


def test_concatenate_bidirectional_states_commutes_with_boundaries():
    words, syntax, lengths = torch.randn(2, 5, 6), torch.randn(2, 5, 4), torch.tensor([5, 3])
    assert_close(
        compute_boundary_states(concatenate_bidirectional_states(words, syntax), lengths),
        concatenate_bidirectional_states(
            compute_boundary_states(words, lengths), compute_boundary_states(syntax, lengths)
        ),
    )
