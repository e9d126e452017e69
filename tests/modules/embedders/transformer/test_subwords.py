from itertools import product

from nnre_allennlp.modules.embedders.transformer.subwords import create_windows


def test_create_windows_outputs_each_position_once_where_most_central():
    for length, size in product(range(1, 30), range(1, 12)):
        windows = list(create_windows(length, size))
        assert [position for window in windows for position in window.outputs] == list(
            range(length)
        )
        for inputs, outputs in windows:
            assert len(inputs) == min(size, length) and inputs.stop <= length
            for position in outputs:
                margins = [
                    min(position - other.start, other.stop - 1 - position) for other, _ in windows
                ]
                assert min(position - inputs.start, inputs.stop - 1 - position) == max(margins) >= 0
