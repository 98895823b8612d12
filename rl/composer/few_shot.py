"""Handing what a Composer knows to an LPOPL agent, which goes on where zero-shot cannot be optimal."""

import numpy as np

from ltlkit.labels import EMPTY
from ltlkit.rl.composer.atlas import Atlas
from ltlkit.rl.composer.goals import BLANK
from ltlkit.rl.composer.guards import GoalGraph
from ltlkit.rl.composer.iteration import Schedule
from ltlkit.rl.experience import record
from ltlkit.rl.lpopl import LPOPL
from ltlkit.rl.memory import DistinctMemory
from ltlkit.rl.values import HeadValues

IMITATION_UPDATES, IMITATION_BATCH = 2_000, 64


def hand_over(teacher: HeadValues, atlas: Atlas, student: LPOPL) -> None:
    """Give the student the teacher's experience, and values from which it acts as the composed policy does.

    A table needs only the experience: sweeping it gives the composed values where those are optimal, and better ones
    elsewhere. Any other learner is fitted to the composed values.
    """
    if not len(teacher.memory):
        return
    _share_experience(teacher, atlas, student)
    if atlas.approximate:
        _imitate(atlas, student)
    student.values.refresh()
    student.values.settle()


def _share_experience(teacher: HeadValues, atlas: Atlas, student: LPOPL) -> None:
    found, source, memory = atlas.goals.found, teacher.memory, student.values.memory
    arrivals = [(EMPTY, False) if goal == BLANK else (found[goal].label, found[goal].terminal)  # type: ignore
                for goal in teacher.events.numbers]  # fmt: skip
    events = np.array(
        [[student.values.events.number((*arrival, cut)) for cut in (False, True)] for arrival in arrivals]
    )
    # The teacher never noted truncation, which pays tasks that are judged at the end: one step in so many brings it.
    cut = student.decomposition.judged_at_end.any() / student.episode_steps
    if isinstance(source, DistinctMemory) and isinstance(memory, DistinctMemory):
        memory.states.load_state(source.states.state())
        memory.make_room(2 * len(source))
        for seen in source.experience.outcomes[1 : len(source) + 1]:
            step = int(seen["state"]), int(seen["action"]), int(seen["next_state"])
            for event, share in zip(events[seen["event"]], (1 - cut, cut), strict=True):
                if share:
                    record(memory.experience, *step, event, 0.0, bool(seen["terminated"]), seen["count"] * share)
    else:
        state = source.state()
        facts, cuts = state["facts"].copy(), np.arange(len(source)) % student.episode_steps == 0
        facts[:, 1] = events[facts[:, 1].astype(int), cuts.astype(int)]
        memory.load_state(state | {"facts": facts})


def _imitate(atlas: Atlas, student: LPOPL) -> None:
    values, graph = student.values, GoalGraph.compose(student.decomposition, atlas)
    schedule = Schedule(graph, atlas)
    for _ in range(IMITATION_UPDATES):
        batch = values.memory.sample(IMITATION_BATCH, values.rng)
        legs = atlas.legs(batch.observations)
        legs = legs.only(legs.action == batch.actions[legs.origin])
        steps = np.full((values.heads, IMITATION_BATCH), np.inf)
        for node in range(values.heads):
            np.minimum.at(steps[node], legs.origin, schedule.costs(node, legs))
        values.learner.update(batch.observations, batch.actions, student.settings.gamma ** (steps.T - 1))
