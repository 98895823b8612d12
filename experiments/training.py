"""Learning in chunks, with scores along the way."""

import math
from collections.abc import Iterator
from typing import Any

from ltlkit.experiments.setups import Setup
from ltlkit.rl import Evaluator

CHUNK = 1_000
CURVE_POINTS = 50


def evaluator_for(agent: Any, setup: Setup, **options: Any) -> Evaluator:
    """What scores `agent` on the tasks of its setup."""
    return Evaluator(agent, tasks=setup.tasks if setup.agent == "Composer" else None, **options)


def chunk_size(agent: Any) -> int:
    """The steps between pauses. A pause ends the episode unless the world is resumable, so it must hold several."""
    return CHUNK if agent.world.resumable else CHUNK * math.ceil(5 * agent.episode_steps / CHUNK)


def learn_in_chunks(agent: Any, steps: int, every: int | None = None) -> Iterator[bool]:
    """Learn until the agent has taken `steps` in all, pausing to say whether a score is due.

    One is due at each multiple of `every` (by default about fifty times in all) and at the end. Pauses fall on the
    same steps wherever the agent sets out from, so that training which stops at one goes on as if unbroken.
    """
    chunk = chunk_size(agent)
    every = every or chunk * max(1, math.ceil(steps / chunk / CURVE_POINTS))
    while agent.steps < steps:
        agent.learn(min(steps - agent.steps, chunk - agent.steps % chunk, every - agent.steps % every))
        yield agent.steps == steps or agent.steps % every == 0
