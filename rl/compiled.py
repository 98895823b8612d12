"""Tabular LPOPL's loop, compiled, for finite worlds.

It calls the same functions to act, remember and replay as the plain loop does, and one seed gives the same table in
both. The world's tables stand in for its `step`; nothing is planned from them.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numba import njit

from ltlkit.rl.chance import epsilon_greedy
from ltlkit.rl.curriculum import episode_limit, rotation
from ltlkit.rl.experience import Experience, record
from ltlkit.rl.exploration import NOTHING, explore, undecided
from ltlkit.rl.sweeping import learn_from
from ltlkit.rl.swept import SweptValues
from ltlkit.rl.tables import draw
from ltlkit.rl.targets import Effects
from ltlkit.rl.task_agent import TaskEpisode
from ltlkit.rl.task_events import number_events
from ltlkit.rl.world import TableWorld

if TYPE_CHECKING:
    from ltlkit.rl.lpopl import LPOPL

CHUNK = 2**15
"""The steps between returns to Python, where Ctrl-C is heard and the memory grows."""


def suits(agent: "LPOPL") -> bool:
    """Whether the compiled loop would do exactly what the plain one does."""
    return (
        isinstance(agent.world, TableWorld)
        and isinstance(agent.values, SweptValues)
        and bool(agent.values.learner.states.direct)
        and not (agent.settings.turn_steps or agent.settings.epsilon_steps)
    )


def run(agent: Any, episode: TaskEpisode | None, last_step: int) -> TaskEpisode | None:
    """Train up to `last_step`, and return the episode then under way."""
    world, values, settings, tables = agent.world, agent.values, agent.settings, agent.world.tables
    labels = [agent.labelling.label(label) for label in tables.labels]
    observed = values.learner.states.numbers(tables.observations)
    dynamics = world.starts, world.chances, tables.next_state, tables.terminated, tables.label, observed
    tasks = (
        np.array(list(agent.decomposition.start.values()), np.int64),
        np.array([agent.decomposition.successors(label) for label in labels], np.int64),
        number_events(values.events, labels, bool(tables.terminated.any())),
    )
    time_limit = world.time_limit or 0
    fixed = float(settings.epsilon), bool(settings.explore), int(settings.replay), int(agent.episode_steps)
    now = (0, 0, 0, False) if episode is None else (episode.length, episode.task, episode.node, episode.exploring)
    while steps := min(CHUNK, last_step - agent.steps):
        values.memory.make_room(min(steps, 2 * tables.next_state.size))
        table, experience, effects = values.arrays()
        place = agent.curriculum.episodes, world.position
        (agent.curriculum.episodes, world.position), now = _loop(
            steps, table, experience, effects, values.rng, dynamics, time_limit, world.rng, tasks, fixed, place, now
        )
        agent.steps += steps
        values.steps += steps
    world.elapsed = now[0]
    here = world.arrival(0.0, False)
    return TaskEpisode(here.observation, here.info["label"], *now) if now[0] else None


@njit(cache=True)
def _loop(
    steps: int,
    table: np.ndarray,
    experience: Experience,
    effects: Effects,
    rng: np.ndarray,
    dynamics: tuple[np.ndarray, ...],
    time_limit: int,
    world_rng: np.random.Generator,
    tasks: tuple[np.ndarray, ...],
    fixed: tuple[float, bool, int, int],
    place: tuple[int, int],
    now: tuple[int, int, int, bool],
) -> tuple[tuple[int, int], tuple[int, int, int, bool]]:
    starts, chances, next_positions, endings, labels, observed = dynamics
    first_nodes, next_nodes, events = tasks
    epsilon, explores, replay, episode_steps = fixed
    episodes, position = place
    length, task, node, exploring = now  # a length of 0: no episode is under way
    heads = table.shape[2]
    scratch, q = np.empty((2, heads)), np.empty(table.shape[1])
    for _ in range(steps):
        if length == 0:
            position = draw(starts, world_rng.random())
            task, exploring = rotation(episodes, len(first_nodes), explores)
            node = next_nodes[labels[position], first_nodes[task]]
            episodes += 1

        state = observed[position]
        action = explore(experience, state, rng) if exploring else NOTHING
        if action == NOTHING:
            exploring = False
            for choice in range(len(q)):
                q[choice] = table[state, choice, min(node, heads - 1)]
            if explores and undecided(q):
                action = explore(experience, state, rng)
        if action == NOTHING:
            action = epsilon_greedy(q, epsilon, rng)

        outcome = draw(chances[position, action], world_rng.random()) if chances.shape[2] > 1 else 0
        terminated = endings[position, action, outcome]
        position = next_positions[position, action, outcome]
        length += 1
        limit = episode_limit(episode_steps, exploring, experience.totals[0].longest_route)
        truncated = length == time_limit or length >= limit

        event = events[labels[position], int(terminated), int(truncated)]
        record(experience, state, action, observed[position], event, 0.0, terminated, 1.0)
        learn_from(table, experience, effects, state, action, replay, scratch)

        node = next_nodes[labels[position], node]
        if terminated or truncated or not (exploring or node < heads):
            length = 0
    return (episodes, position), (length, task, node, exploring)
