"""DQN-L: ordinary Q-learning on the world joined with the subtask, one task at a time."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ltlkit.rl.observations import leaves
from ltlkit.rl.policy import Policy
from ltlkit.rl.task_agent import TaskAgent, TaskEpisode
from ltlkit.rl.values import HeadValues
from ltlkit.rl.world import Step


class DQNL(TaskAgent):
    """Each task has a learner and a memory of its own, and only the current task learns.

    A learner has one head, and observes a `Tuple` of the world's observation and the subtask's number in that task.
    """

    def _set_up(self) -> None:
        self.values: list[HeadValues] = []
        self._numbers: list[dict[int, int]] = []  # each task's numbers for its own subtasks

    def policy(self, task: Any) -> Policy:
        """The greedy policy for one episode of a task, given by name or formula."""
        owner = self._owner(task)
        return self._policy(task, lambda seen, node, _: self.values[owner].best(self._joined(owner, seen, node), 0))

    def state(self) -> dict[str, Any]:
        return super().state() | {"values": [values.state() for values in self.values]}

    def _load_state(self, state: dict[str, Any]) -> None:
        super()._load_state(state)
        for values, saved in zip(self.values, state["values"], strict=True):
            values.load_state(saved)

    def _grow(self) -> None:
        parts = leaves(self.world.observation_space, self.world.observation_space)
        for task in range(len(self.values), len(self._starts)):
            self._numbers.append({node: number for number, node in enumerate(self._subtasks_of(task))})
            space = spaces.Tuple([*parts, spaces.Discrete(len(self._numbers[task]))])
            self.values.append(self.recipe.values(space, self.world.action_space, _own_effects, (0, 1), stream=task))
            self.values[task].add_heads(1)

    def _joined(self, task: int, observation: Any, node: int) -> tuple[Any, ...]:
        return (*leaves(self.world.observation_space, observation), self._numbers[task].get(node, 0))

    def _begin(self, observation: Any, label: frozenset[str]) -> TaskEpisode:
        return TaskEpisode(observation, label, **self._start(label, explore=False))

    def _act(self, episode: TaskEpisode) -> int:
        return self.values[episode.task].act(
            self._joined(episode.task, episode.observation, episode.node), 0, self.epsilon
        )

    def _observe(self, episode: TaskEpisode, action: int, step: Step, label: frozenset[str]) -> bool:
        task, node = episode.task, episode.node
        truncated = step.truncated or episode.length >= self.episode_steps
        if node < self.decomposition.success:
            reward, done, next_node = self._effect(node, (label, step.terminated, truncated))
            before, after = (
                self._joined(task, episode.observation, node),
                self._joined(task, step.observation, next_node),
            )
            self.values[task].observe(before, action, after, (reward, done), done)
        return self._advance(episode, label, step.terminated or truncated)


def _own_effects(event: tuple[float, bool]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    reward, done = event
    return np.array([reward]), np.array([done]), np.array([0])
