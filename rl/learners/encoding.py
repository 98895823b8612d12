"""Turns batches of Gymnasium observations into a network's inputs."""

from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn

from ltlkit.errors import LimitError, LTLError
from ltlkit.rl.learners.protocol import Observations

MOST_CATEGORIES = 100_000


def is_image(space: Space) -> bool:
    """Whether `space` holds pictures: bytes from 0 to 255 in three dimensions, one end of which is the channels."""
    return (
        isinstance(space, spaces.Box)
        and space.dtype == np.uint8
        and len(space.shape) == 3
        and bool(np.all(space.high == 255))
    )


class Pixels(nn.Module):
    """Images, as `[batch, channels, height, width]` from 0 to 1. The shorter end of the shape is the channels."""

    def __init__(self, space: Space) -> None:
        super().__init__()
        assert space.shape is not None
        first, middle, last = space.shape
        self.channels_last = last <= first
        self.shape = (last, first, middle) if self.channels_last else (first, middle, last)

    def forward(self, batch: Tensor) -> Tensor:
        return (batch.permute(0, 3, 1, 2) if self.channels_last else batch) / 255


class OneHot(nn.Module):
    """Categories, as one 0/1 vector for each, end to end."""

    offsets: Tensor

    def __init__(self, sizes: Any, starts: Any) -> None:
        super().__init__()
        sizes = np.ravel(sizes).astype(np.int64)
        self.shape = (int(sizes.sum()),)
        if self.shape[0] > MOST_CATEGORIES:
            raise LimitError(
                f"The deep learner takes at most {MOST_CATEGORIES:,} discrete values, and this world has "
                f"{self.shape[0]:,}. Observe features in a Box instead."
            )
        self.register_buffer("offsets", torch.tensor(sizes.cumsum() - sizes - np.ravel(starts)), persistent=False)

    def forward(self, batch: Tensor) -> Tensor:
        columns = batch.reshape(len(batch), len(self.offsets)).long() + self.offsets
        return torch.zeros(len(batch), *self.shape, device=batch.device).scatter_(1, columns, 1.0)


class Raw(nn.Module):
    """Numbers, as they are."""

    def __init__(self, space: Space) -> None:
        super().__init__()
        self.shape = space.shape or (1,)

    def forward(self, batch: Tensor) -> Tensor:
        return batch.reshape(len(batch), *self.shape).float()


class Standardised(Raw):
    """Numbers, less their mean and over their deviation in all the batches trained on so far."""

    count: Tensor
    mean: Tensor
    variance: Tensor
    scale: Tensor

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self.register_buffer("count", torch.zeros((), dtype=torch.int64))
        self.register_buffer("mean", torch.zeros(self.shape))
        self.register_buffer("variance", torch.zeros(self.shape))
        self.register_buffer("scale", torch.ones(self.shape))

    def observe(self, batch: Tensor) -> None:
        """Take a batch into the mean and the deviation."""
        batch = super().forward(batch)
        self.count += len(batch)
        share = len(batch) / int(self.count)
        before = batch - self.mean
        self.mean.add_(before.mean(0), alpha=share)
        self.variance.lerp_((before * (batch - self.mean)).mean(0), share)
        self.scale = torch.where(self.variance > 1e-12, self.variance.rsqrt(), 1.0)

    def forward(self, batch: Tensor) -> Tensor:
        return (super().forward(batch) - self.mean).mul_(self.scale).clamp_(-5, 5)


class Encoder(nn.Module):
    """Encodes each part of an observation: the values of a flat `Dict`, the items of a `Tuple`, or else the whole."""

    def __init__(self, space: Space, *, standardise: bool, device: torch.device) -> None:
        super().__init__()
        self.device = device
        self.keys: list[Any] | None = None
        parts = [space]
        if isinstance(space, spaces.Dict | spaces.Tuple):
            self.keys = list(space.spaces if isinstance(space, spaces.Dict) else range(len(space)))
            parts = [space[key] for key in self.keys]
        self.parts = nn.ModuleList(_part_encoder(part, standardise) for part in parts)
        self.shapes: list[Any] = [part.shape for part in self.parts]
        self.images = [isinstance(part, Pixels) for part in self.parts]

    def forward(self, observations: Observations, *, training: bool = False) -> list[Tensor]:
        """One float tensor for each part. With `training`, the batch also counts towards the standardisation."""
        arrays = [observations] if self.keys is None else [observations[key] for key in self.keys]
        encoded = []
        for part, array in zip(self.parts, arrays, strict=True):
            batch = as_tensor(array, self.device)
            if training and isinstance(part, Standardised):
                part.observe(batch)
            encoded.append(part.forward(batch))
        return encoded


def as_tensor(array: Any, device: torch.device, dtype: Any = None) -> Tensor:
    """A copy on `device`. Copying first admits arrays that torch will not wrap: read-only or reversed ones."""
    return torch.from_numpy(np.array(array, dtype=dtype)).to(device)


def _part_encoder(space: Space, standardise: bool) -> nn.Module:
    if is_image(space):
        return Pixels(space)
    if isinstance(space, spaces.Discrete):
        return OneHot(space.n, space.start)
    if isinstance(space, spaces.MultiDiscrete):
        return OneHot(space.nvec, space.start)
    if isinstance(space, spaces.MultiBinary):
        return Raw(space)
    if isinstance(space, spaces.Box):
        return Standardised(space) if standardise else Raw(space)
    raise LTLError(
        f"The deep learner cannot read {space}. It takes Box, Discrete, MultiDiscrete and MultiBinary observations, "
        "and a flat Dict or Tuple of those; gymnasium.wrappers.FilterObservation drops other keys."
    )
