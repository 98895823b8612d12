"""The arrays that describe a finite world in full."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ltlkit.envs.checks import whole_number


class Tables(NamedTuple):
    """A world with S states and A actions, each of which has K outcomes. K is 1 in a deterministic world."""

    next_state: np.ndarray
    """int32 [S, A, K]: where each outcome leads."""
    probability: np.ndarray
    """float64 [S, A, K]: how likely it is."""
    reward: np.ndarray
    """float64 [S, A, K]: what it pays."""
    terminated: np.ndarray
    """bool [S, A, K]: whether it ends the episode."""
    start: np.ndarray
    """float64 [S]: the probability of starting in each state."""
    label: np.ndarray
    """int32 [S]: each state's index into `labels`."""
    labels: tuple[frozenset[str], ...]
    """The sets of propositions that states are labelled with."""
    observations: np.ndarray
    """[S, ...]: what each state is observed as."""
    goal: np.ndarray
    """int32 [S]: the `info["goal"]` of an episode that terminates in this state, or -1 for none."""


def make_tables(
    next_state: ArrayLike,
    labels: Sequence[Collection[str]],
    *,
    probability: ArrayLike = 1.0,
    reward: ArrayLike = 0.0,
    terminated: ArrayLike = False,
    start: ArrayLike = 0,
    observations: ArrayLike | None = None,
    goal: ArrayLike | None = None,
) -> Tables:
    """Tables from the parts that a world needs, with defaults for the rest.

    Args:
        next_state: [S, A], or [S, A, K] together with `probability`.
        labels: A set of names for each state.
        probability: [K] for all states and actions alike, or [S, A, K].
        reward: One number, [S, A] or [S, A, K].
        terminated: One flag, [S, A] or [S, A, K].
        start: A state, or a probability for each.
        observations: [S, ...]. By default a state is observed as its number.
        goal: [S], as in `Tables`. By default there are no goals.
    """
    if np.ndim(next_state) not in (2, 3):
        raise ValueError(f"next_state needs the shape [S, A] or [S, A, K], not {np.shape(next_state)}.")
    moves = np.atleast_3d(next_state)
    states = np.arange(len(moves))
    if np.ndim(start) == 0:
        start = states == whole_number("start", start, range(len(states)))
    numbers: dict[frozenset[str], int] = {}
    label = [numbers.setdefault(_label(names), len(numbers)) for names in labels]
    return checked(
        Tables(
            next_state=moves,
            probability=_spread(probability, moves.shape, across_outcomes=True),
            reward=_spread(reward, moves.shape),
            terminated=_spread(terminated, moves.shape),
            start=np.asarray(start),
            label=np.array(label),
            labels=tuple(numbers),
            observations=states if observations is None else np.asarray(observations),
            goal=np.full(len(states), -1) if goal is None else np.asarray(goal),
        )
    )


def _spread(values: ArrayLike, shape: tuple[int, ...], across_outcomes: bool = False) -> np.ndarray:
    """A short form of a table, written out in full. Any other shape is left for `checked` to judge."""
    array = np.asarray(values)
    if array.shape == shape[:2]:
        return np.broadcast_to(array[..., None], shape)
    if array.ndim == 0 or (across_outcomes and array.shape == shape[2:]):
        return np.broadcast_to(array, shape)
    return array


def checked(tables: Tables) -> Tables:
    """The same tables as contiguous arrays of the stated types. Raises ValueError if they describe no world."""
    shape = np.shape(tables.next_state)
    if len(shape) != 3 or 0 in shape:
        raise ValueError(f"next_state needs the shape [states, actions, outcomes], not {shape}.")
    observations = np.asarray(tables.observations)
    if observations.shape[:1] != shape[:1]:
        raise ValueError(f"observations needs an entry for each of the {shape[0]} states.")
    return Tables(
        next_state=_indices("next_state", tables.next_state, shape, range(shape[0])),
        probability=_distribution("probability", tables.probability, shape),
        reward=_array("reward", tables.reward, shape, np.float64),
        terminated=_array("terminated", tables.terminated, shape, np.bool_),
        start=_distribution("start", tables.start, shape[:1]),
        label=_indices("label", tables.label, shape[:1], range(len(tables.labels))),
        labels=tuple(map(_label, tables.labels)),
        observations=observations,
        goal=_indices("goal", tables.goal, shape[:1], range(-1, 2**31)),
    )


def _label(names: Collection[str]) -> frozenset[str]:
    if not isinstance(names, set | frozenset | list | tuple) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"A label is a set of names, such as {{'door'}} or set(), not {names!r}.")
    return frozenset(names)


def _array(name: str, values: np.ndarray, shape: tuple[int, ...], dtype: type) -> np.ndarray:
    if np.shape(values) != shape:
        raise ValueError(f"{name} needs the shape {shape}, not {np.shape(values)}.")
    array: np.ndarray = np.require(values, dtype, ["C", "W"])
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds a value that is not finite.")
    return array


def _indices(name: str, values: np.ndarray, shape: tuple[int, ...], allowed: range) -> np.ndarray:
    array, given = _array(name, values, shape, np.int32), np.asarray(values)
    if given.dtype.kind not in "iu" or given.min() < allowed.start or given.max() >= allowed.stop:
        raise ValueError(f"{name} must hold whole numbers from {allowed.start} to {allowed.stop - 1}.")
    return array


def _distribution(name: str, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    array = _array(name, values, shape, np.float64)
    if array.min() < 0 or np.abs(array.sum(axis=-1) - 1).max() > 1e-6:
        raise ValueError(f"{name} must give probabilities that are not negative and sum to 1.")
    return array
