"""The events by which subtasks are taught: `(label, terminated, truncated)`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ltlkit.rl.relabelling import relabel

if TYPE_CHECKING:
    from ltlkit import Decomposition
    from ltlkit.rl.targets import Events

TaskEvent = tuple[frozenset[str], bool, bool]


def task_effects(d: "Decomposition", event: TaskEvent, wage: float = 0.0) -> tuple[Any, Any, Any]:
    """The reward, done flag and next head of every subtask.

    A head that is judged at the end, and goes on, is paid `wage` if stopping here would satisfy it.
    """
    label, terminated, truncated = event
    rewards, dones, next_heads = relabel(d, [label], terminated, truncated)
    if wage:
        rewards = rewards + wage * (~dones & (d.judged_at_end & d.accepting(label))[: d.success])
    return rewards[0], dones[0], next_heads[0]


def number_events(events: "Events", labels: list[frozenset[str]], terminates: bool) -> np.ndarray:
    """The numbers of a finite world's events, as `[label, terminated, truncated]`."""
    endings = (False, terminates)
    return np.array(
        [[[events.number((label, ended, cut)) for cut in (False, True)] for ended in endings] for label in labels]
    )
