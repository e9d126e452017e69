import pytest
import torch
from torch.testing import assert_close

from nnre_allennlp.nn.regularization import compute_adversarial_loss, drop_words


@pytest.mark.parametrize("rate", [0.0, 0.3])
def test_drop_words_zeroes_whole_words_at_rate(rate):
    inputs = torch.randn(50, 40, 3)
    outputs = drop_words(inputs, rate)
    is_dropped = (outputs == 0).all(dim=-1)
    assert is_dropped.float().mean().item() == pytest.approx(rate, abs=0.04)
    assert torch.equal(outputs[~is_dropped], inputs[~is_dropped])


def test_adversarial_step_follows_gradient_with_norm():
    slopes = torch.tensor([[[3.0, 0], [0, -4]], [[0, 1e-3], [0, 0]], [[0, 0], [0, 0]]])
    inputs, seen = torch.randn(3, 2, 2, requires_grad=True), []

    def loss_of(parts):
        seen.append(torch.cat(parts, dim=1))
        return (slopes * seen[-1]).sum()

    compute_adversarial_loss(loss_of, list(inputs.split(1, dim=1)), [], norm=10)
    step = torch.tensor([[[6.0, 0], [0, -8]], [[0, 10], [0, 0]], [[0, 0], [0, 0]]])
    assert_close(seen, [inputs, inputs + step])


@pytest.mark.parametrize("scale", [1.0, 0.25])
def test_adversarial_gradient_sums_both_losses(scale):
    below, above, unused = weights = [torch.randn(4, 4, requires_grad=True) for _ in range(3)]
    words, frozen = torch.randn(2, 3, 4), torch.randn(4)

    def loss_of(parts):
        return (parts[0] @ above + frozen).sin().sum()

    inputs = (words @ below).tanh()
    (slopes,) = torch.autograd.grad(loss_of([inputs]), inputs)
    step = 0.5 * slopes / slopes.norm(dim=(1, 2), keepdim=True)
    expected = loss_of([inputs]) + loss_of([inputs + step])
    gradients = torch.autograd.grad(scale * expected, [below, above])

    loss = compute_adversarial_loss(loss_of, [(words @ below).tanh()], [*weights, frozen], norm=0.5)
    (scale * loss).backward()
    assert_close([loss, below.grad, above.grad], [expected, *gradients])
    assert unused.grad is None
