"""Muon (Jordan and others, 2024) for the weights, and RMSProp with momentum for the biases."""

import torch
from torch import Tensor

from training.network import FloatNetwork


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Brings each one's singular values near 1. Rows and columns of zeros stay so."""
    x: Tensor = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x.float()


class Optimiser:
    """All of its state is on the device, so a CUDA graph can replay a step."""

    def __init__(self, network: FloatNetwork, decay: float):
        self._network, self._decay = network, decay
        self._momentum = torch.zeros_like(network.weights)
        self._bias_momentum = torch.zeros_like(network.biases)
        self._bias_power = torch.full_like(network.biases, 1e-4)
        self.rate = network.weights.new_zeros(())

    def step(self, loss: Tensor) -> None:
        weights, biases = self._network.weights, self._network.biases
        gradients = [g.nan_to_num(0, 0, 0) for g in torch.autograd.grad(loss, (weights, biases))]
        # A rare frame with huge errors must not rule the momentum.
        shrink = 1 / torch.linalg.vector_norm(gradients[0]).clamp_min(1)
        slope, bias_slope = (gradient * shrink for gradient in gradients)
        with torch.no_grad():
            self._momentum.lerp_(slope, 0.05)
            update = _orthogonalised(slope.lerp(self._momentum, 0.95))
            weights.sub_(self.rate * (update + self._decay * weights))
            self._bias_momentum.lerp_(bias_slope, 0.1)
            self._bias_power.lerp_(bias_slope.square(), 0.01)
            biases.sub_(0.3 * self.rate * self._bias_momentum / (self._bias_power.sqrt() + 1e-9))
