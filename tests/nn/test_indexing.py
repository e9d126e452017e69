import torch
from hypothesis import given
from hypothesis import strategies as st

from nnre_allennlp.nn.indexing import concatenate_ranges


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 5))))
def test_concatenate_ranges_matches_python_ranges(ranges):
    starts, lengths = torch.tensor(ranges, dtype=torch.long).view(-1, 2).unbind(dim=1)
    expected = [index for start, length in ranges for index in range(start, start + length)]
    assert concatenate_ranges(starts, lengths).tolist() == expected
