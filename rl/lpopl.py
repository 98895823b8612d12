"""LPOPL: one Q-function for every subtask, all taught by every transition.

Toro Icarte, Klassen, Valenzano and McIlraith, "Teaching Multiple Tasks to an RL Agent using LTL", AAMAS 2018.
"""

from typing import Any, Self

import numpy as np
from gymnasium import Env
from gymnasium.vector import VectorEnv

from ltlkit.rl import compiled
from ltlkit.rl.chance import epsilon_greedy
from ltlkit.rl.curriculum import episode_limit
from ltlkit.rl.exploration import NOTHING, undecided
from ltlkit.rl.policy import Policy
from ltlkit.rl.task_agent import TaskAgent, TaskEpisode
from ltlkit.rl.task_events import task_effects
from ltlkit.rl.world import Step


class LPOPL(TaskAgent):
    """Learns all of `tasks` at once, with a head for each subtask. The other arguments are those of `Agent`."""

    def __init__(self, env: Env | VectorEnv, tasks: Any, *arguments: Any, **others: Any) -> None:
        super().__init__(env, tasks, *arguments, **others)
        self.values = self.recipe.values(self.world.observation_space, self.world.action_space, self._meaning, (0, 1))
        self.values.add_heads(len(self.decomposition.subtasks))

    @property
    def learner(self) -> Any:
        """What holds the Q-values: head i is `decomposition.subtasks[i]`."""
        return self.values.learner

    def policy(self, task: Any) -> Policy:
        """The greedy policy for one episode of a task, given by name or formula."""
        return Policy(
            self.decomposition,
            self.start_of(task),
            lambda observation, node, _: int(self.values.q(observation)[node].argmax()),
            self.labelling.label,
            self.world.first_action,
        )

    def add_tasks(self, tasks: Any, until: str | None = None) -> Self:
        """Learn these tasks too. Known subtasks keep their values, and new ones learn from what is remembered."""
        known, wider = self.decomposition.success, self.labelling.decompose(self.decomposition.extended(tasks, until))
        self._adopt(wider)
        self.values.add_heads(wider.success - known)
        self.values.settle()
        for episode in self._episodes:
            if episode is not None and episode.node >= known:
                episode.node += wider.success - known  # success and failure come after the subtasks
        return self

    def state(self) -> dict[str, Any]:
        return super().state() | {"values": self.values.state()}

    def _load_state(self, state: dict[str, Any]) -> None:
        super()._load_state(state)
        self.values.load_state(state["values"])

    def _meaning(self, event: tuple[frozenset[str], bool, bool]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return task_effects(self.decomposition, event)

    def _run(self, last_step: int) -> None:
        if compiled.suits(self):
            self._episodes[0] = compiled.run(self, self._episodes[0], last_step)
        else:
            super()._run(last_step)

    def _begin(self, observation: Any, label: frozenset[str]) -> TaskEpisode:
        return TaskEpisode(observation, label, **self._start(label, self.settings.explore))

    def _act(self, episode: TaskEpisode) -> int:
        values = self.values
        if episode.exploring and (action := values.explore(episode.observation)) != NOTHING:
            return action
        episode.exploring = False
        q = np.ascontiguousarray(values.q(episode.observation)[min(episode.node, values.heads - 1)], np.float64)
        if self.settings.explore and undecided(q) and (action := values.explore(episode.observation)) != NOTHING:
            return action
        return epsilon_greedy(q, self.curriculum.epsilon(self.settings, self.steps), values.rng)

    def _observe(self, episode: TaskEpisode, action: int, step: Step, label: frozenset[str]) -> bool:
        limit = episode_limit(self.episode_steps, episode.exploring, self.values.memory.tried)
        truncated = step.truncated or episode.length >= limit
        event = label, step.terminated, truncated
        self.values.observe(episode.observation, action, step.observation, event, step.terminated)
        return self._advance(episode, label, step.terminated or truncated)
