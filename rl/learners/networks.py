"""The Q-networks. Each maps encoded observations to `[batch, heads, actions]`, and can grow more heads."""

import copy
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ltlkit.errors import LTLError
from ltlkit.rl.learners.encoding import Encoder

Slopes = Callable[[Tensor], Tensor]
"""Maps a network's outputs to the loss's derivative by each of them."""


class SeparateNetworks(nn.Module):
    """One network for each head, all stacked into one batched computation (Toro Icarte et al., AAMAS 2018)."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        sizes = [(inputs, 64), (64, 64), (64, 64), (64, actions)]
        self.weights = nn.ParameterList(torch.empty(0, *size) for size in sizes)
        self.biases = nn.ParameterList(torch.empty(0, 1, size[1]) for size in sizes)

    def new_heads(self, n: int) -> dict[str, Tensor]:
        """The rows to append to each parameter for `n` more heads."""
        rows = {name: torch.full((n, *tensor.shape[1:]), 0.1) for name, tensor in self.named_parameters()}
        for layer in range(len(self.weights)):
            nn.init.trunc_normal_(rows[f"weights.{layer}"], std=0.1, a=-0.2, b=0.2)
        return rows

    def forward(self, parts: list[Tensor]) -> Tensor:
        return self._activations(parts)[-1].transpose(0, 1)

    @torch.no_grad()
    def gradients(self, parts: list[Tensor], slopes: Slopes) -> list[Tensor]:
        """The loss's gradient by each parameter. Written out, this takes a fifth less time than autograd."""
        *inputs, outputs = self._activations(parts)
        error = slopes(outputs.transpose(0, 1)).transpose(0, 1).contiguous()
        by_weight, by_bias = [], []
        for layer, weight in reversed(list(enumerate(_listed(self.weights)))):
            narrow = error.shape[2] < inputs[layer].shape[2] // 4
            by_weight.append(torch.bmm(error.mT, inputs[layer]).mT if narrow else torch.bmm(inputs[layer].mT, error))
            by_bias.append(error.sum(1, keepdim=True))
            if layer:
                error = torch.bmm(error, weight.mT).mul_(inputs[layer].sign_())
        return by_weight[::-1] + by_bias[::-1]

    def _activations(self, parts: list[Tensor]) -> list[Tensor]:
        """The inputs and then each layer's outputs, as `[heads, batch, units]`."""
        *hidden, (last_weight, last_bias) = zip(_listed(self.weights), _listed(self.biases), strict=True)
        layers = [side_by_side(parts).expand(len(last_weight), -1, -1)]
        for weight, bias in hidden:
            layers.append(torch.baddbmm(bias, layers[-1], weight).relu_())
        return [*layers, torch.baddbmm(last_bias.mT, last_weight.mT, layers[-1].mT).mT]  # wide rows are quicker


def _listed(parameters: nn.ParameterList) -> list[Any]:
    """Iterating over the list itself would take a twentieth of a training step."""
    return list(parameters._parameters.values())


class SharedNetwork(nn.Module):
    """One trunk, and a linear layer for each head."""

    def __init__(self, trunk: "Trunk | CallersTrunk", actions: int) -> None:
        super().__init__()
        self.trunk = trunk
        self.weight = nn.Parameter(torch.empty(0, actions, trunk.width))
        self.bias = nn.Parameter(torch.empty(0, actions))

    def new_heads(self, n: int) -> dict[str, Tensor]:
        """The rows to append to each parameter for `n` more heads."""
        _, actions, width = self.weight.shape
        return {"weight": torch.randn(n, actions, width) * 0.1 / math.sqrt(width), "bias": torch.zeros(n, actions)}

    def forward(self, parts: list[Tensor]) -> Tensor:
        values = nn.functional.linear(self.trunk(parts), self.weight.flatten(0, 1), self.bias.flatten())
        return values.unflatten(1, self.bias.shape)

    @torch.enable_grad()
    def gradients(self, parts: list[Tensor], slopes: Slopes) -> list[Tensor]:
        """The loss's gradient by each parameter that is not frozen."""
        outputs = self(parts)
        trained = [weights for weights in self.parameters() if weights.requires_grad]
        return list(torch.autograd.grad(outputs, trained, slopes(outputs.detach()), materialize_grads=True))


class Trunk(nn.Module):
    """The default trunk: convolutions on each image, then dense layers on all the parts side by side."""

    def __init__(self, encoder: Encoder, hidden: tuple[int, ...]) -> None:
        super().__init__()
        self.readers = nn.ModuleList(
            _convolutions(*shape) if image else nn.Identity()
            for shape, image in zip(encoder.shapes, encoder.images, strict=True)
        )
        self.layers = nn.Sequential()
        self.width = self(_blank(encoder)).shape[1]
        for width in hidden:
            self.layers.extend([nn.Linear(self.width, width), nn.ReLU(inplace=True)])
            self.width = width

    def forward(self, parts: list[Tensor]) -> Tensor:
        return self.layers(side_by_side([reader(part) for reader, part in zip(self.readers, parts, strict=True)]))


class CallersTrunk(nn.Module):
    """A copy of the caller's module, which is given one tensor, or a dict of them where the observation has parts."""

    def __init__(self, encoder: Encoder, module: nn.Module) -> None:
        super().__init__()
        if not isinstance(module, nn.Module):
            raise LTLError(f"trunk must be a torch.nn.Module, not {module!r}.")
        self.keys = encoder.keys
        self.module = copy.deepcopy(module).cpu().eval()
        try:
            self.width = self(_blank(encoder)).shape[1]
        except RuntimeError as error:
            shapes = " and ".join(str(["batch", *shape]).replace("'", "") for shape in encoder.shapes)
            raise LTLError(f"The trunk cannot take this world's observations, of shape {shapes}: {error}") from error
        for weights in self.parameters():
            weights.data = weights.data.contiguous()  # as the fused optimiser needs them

    def forward(self, parts: list[Tensor]) -> Tensor:
        inputs: Any = parts[0] if self.keys is None else dict(zip(self.keys, parts, strict=True))
        return self.module(inputs).flatten(1)


def side_by_side(parts: list[Tensor]) -> Tensor:
    """The parts as one `[batch, features]` tensor."""
    return parts[0].flatten(1) if len(parts) == 1 else torch.cat([part.flatten(1) for part in parts], dim=1)


def _blank(encoder: Encoder) -> list[Tensor]:
    return [torch.zeros(1, *shape) for shape in encoder.shapes]


def _convolutions(channels: int, height: int, width: int) -> nn.Module:
    """Strided convolutions, as many as bring the picture down to at most 8 x 8."""
    layers = nn.Sequential()
    side = max(height, width)
    while side > 8:
        stride, filters = (4 if side > 32 else 2), min(16 * 2 ** (len(layers) // 2), 64)
        convolution = nn.Conv2d(channels, filters, stride + 1, stride, stride // 2)
        nn.init.kaiming_normal_(convolution.weight)  # torch's default fades a small sprite away, layer by layer
        layers.extend([convolution, nn.ReLU(inplace=True)])
        side, channels = math.ceil(side / stride), filters
    return layers
