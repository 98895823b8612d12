"""LPOPL's relabelling as a replay buffer for Stable-Baselines3's DQN, SAC and TD3."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ltlkit import Decomposition
from ltlkit.errors import LTLError
from ltlkit.rl.relabelling import judge
from ltlkit.rl.rewards import RewardScheme

try:
    from stable_baselines3.common.buffers import DictReplayBuffer
    from stable_baselines3.common.type_aliases import DictReplayBufferSamples
    from stable_baselines3.common.vec_env import VecNormalize
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('ltlkit.rl.sb3 needs Stable-Baselines3: pip install "ltlkit[sb3]"') from error

_OTHER_GRAPH = "The subtasks observed do not follow this decomposition: pass the TaskEnv's own."


class RelabelBuffer(DictReplayBuffer):
    """Replays each transition of a `TaskEnv` as if the agent had been at a subtask drawn at random.

        DQN("MultiInputPolicy", env, replay_buffer_class=RelabelBuffer,
            replay_buffer_kwargs={"decomposition": env.decomposition})

    The next subtask, the reward and the done flag are those that the wrapper would have given, under its own reward
    weights and shaping. The draw ignores what the transition led to, so it adds no bias in a stochastic world.

    Toro Icarte, Klassen, Valenzano and McIlraith, "Teaching Multiple Tasks to an RL Agent using LTL", AAMAS 2018.
    """

    def __init__(
        self,
        buffer_size: int,
        observation_space: spaces.Dict,
        *args: Any,
        decomposition: Decomposition | None = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(decomposition, Decomposition):
            raise LTLError('RelabelBuffer needs replay_buffer_kwargs={"decomposition": env.decomposition}.')
        subtask = observation_space.get("subtask") if isinstance(observation_space, spaces.Dict) else None
        if not isinstance(subtask, spaces.Discrete):
            raise LTLError('RelabelBuffer needs a TaskEnv without encode=, whose "subtask" is a node of its graph.')
        if subtask.n != decomposition.failure + 1:
            raise LTLError(_OTHER_GRAPH)
        super().__init__(buffer_size, observation_space, *args, **kwargs)
        self.decomposition = decomposition
        shape = self.buffer_size, self.n_envs
        self.labels = np.empty(shape, object)
        self.world_rewards = np.zeros(shape, np.float32)
        self.world_terminated = np.zeros(shape, bool)
        self.world_truncated = np.zeros(shape, bool)
        self._shared: dict[frozenset[str], frozenset[str]] = {}  # one object for all the copies of a label
        self._scheme = RewardScheme()
        self._potential = self._scheme.potential(decomposition)

    def add(  # type: ignore[override]
        self,
        obs: dict[str, np.ndarray],
        next_obs: dict[str, np.ndarray],
        action: np.ndarray,
        reward: np.ndarray,
        done: np.ndarray,
        infos: list[dict[str, Any]],
    ) -> None:
        """Store one step of every world, with its label and the world's own reward and flags."""
        row = self.pos
        super().add(obs, next_obs, action, reward, done, infos)
        for world, info in enumerate(infos):
            self.labels[row, world] = self._shared.setdefault(info["label"], info["label"])
            self.world_rewards[row, world] = info["world_reward"]
            self.world_terminated[row, world] = info["world_terminated"]
            self.world_truncated[row, world] = info["world_truncated"] or info.get("TimeLimit.truncated", False)
        if infos[0]["reward_scheme"] != self._scheme:
            self._scheme = infos[0]["reward_scheme"]
            self._potential = self._scheme.potential(self.decomposition)
        self._check(row)

    def _get_samples(  # type: ignore[override]
        self, batch_inds: np.ndarray, env: VecNormalize | None = None
    ) -> DictReplayBufferSamples:
        # Stable-Baselines3 seeds numpy's global generator, and its own buffers draw from it.
        at = batch_inds, np.random.randint(self.n_envs, size=len(batch_inds))
        heads = np.random.randint(self.decomposition.success, size=len(batch_inds))
        nodes, rewards, dones = self._relabel(at, heads)
        return DictReplayBufferSamples(
            observations=self._observe(self.observations, at, heads, env),
            actions=self.to_torch(self.actions[at]),
            next_observations=self._observe(self.next_observations, at, nodes, env),
            dones=self.to_torch(dones.astype(np.float32)[:, None]),
            rewards=self.to_torch(self._normalize_reward(rewards.astype(np.float32)[:, None], env)),
        )

    def _relabel(self, at: Any, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The next nodes, rewards and done flags of the stored transitions `at`, had they begun at `heads`."""
        d, pairs = self.decomposition, list(zip(self.labels[at], heads.tolist(), strict=True))
        nodes = np.array([d.successors(label)[head] for label, head in pairs])
        accepts = np.array([d.accepting(label)[head] for label, head in pairs])
        succeeded, dones = judge(d, heads, nodes, accepts, self.world_terminated[at], self.world_truncated[at])
        rewards = self._scheme.for_move(self._potential, heads, nodes, succeeded, dones)
        if self._scheme.world_reward:
            rewards += self._scheme.world_reward * self.world_rewards[at]
        if not self.handle_timeout_termination:
            dones |= self.world_truncated[at]
        return nodes, rewards, dones

    def _observe(self, stored: dict[str, np.ndarray], at: Any, nodes: np.ndarray, env: VecNormalize | None) -> dict:
        batch = {key: array[at] for key, array in stored.items()}
        batch["subtask"][:, 0] = nodes
        normalised: Any = self._normalize_obs(batch, env)
        return {key: self.to_torch(array) for key, array in normalised.items()}

    def _check(self, row: int) -> None:
        """Relabelling a step with its own subtask must give that step back, or all that is replayed would be wrong."""
        nodes, rewards, dones = self._relabel(row, self.observations["subtask"][row, :, 0])
        if (~dones & (nodes != self.next_observations["subtask"][row, :, 0])).any():
            raise LTLError(_OTHER_GRAPH)
        wrong = abs(rewards - self.rewards[row]) > 1e-4 * (1 + abs(rewards))
        if (wrong & ~self.world_truncated[row]).any():  # a time-out is judged by the task there, by the subtask here
            raise LTLError(
                "The rewards received are not TaskEnv's, so they cannot be relabelled. Give every world the same "
                "TaskEnv arguments, and put wrappers that change rewards inside TaskEnv."
            )
