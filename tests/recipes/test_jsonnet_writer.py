import json

import _jsonnet
from hypothesis import given, settings
from hypothesis import strategies as st

from nnre_allennlp.recipes.jsonnet_writer import to_jsonnet
from tests.support.documents import QUICK_SETTINGS

FRAGMENTS = ["local", "self", "type", "'+std.thisFile+'", "|||", "%s", *'\\"\n\0\x7f é😀']
strings = st.lists(st.sampled_from(FRAGMENTS), max_size=4).map("".join)
values = st.recursive(
    strings | st.booleans() | st.none() | st.integers(-99, 99) | st.floats(0, 1),
    lambda inner: st.lists(inner) | st.dictionaries(strings, inner),
    max_leaves=12,
)


@settings(QUICK_SETTINGS, max_examples=8)  # Jsonnet is slow to start
@given(st.lists(values, min_size=10))
def test_to_jsonnet_round_trips(value):
    assert json.loads(_jsonnet.evaluate_snippet("", to_jsonnet(value))) == value
