"""Learn six skills in Four Rooms, and then solve new tasks, out of 2^40, with no further learning."""

import gymnasium as gym
import numpy as np

from ltlkit.envs.four_rooms import BASE_TASKS
from ltlkit.rl import SOPGOL


def main() -> list[float]:
    """Print how each task went, and return what one episode of each new task earned."""
    agent = SOPGOL(learner="tabular", seed=0)
    for name, goals in BASE_TASKS.items():
        result = agent.solve(gym.make("ltlkit/FourRooms-v0", goals=goals), name=name)
        print(f"{name}: learned in {result.steps} steps")

    earned = []
    for goals in ((0, 1, 2, 3), range(1, 40, 4), np.random.default_rng(0).choice(40, 5, replace=False).tolist()):
        env = gym.make("ltlkit/FourRooms-v0", goals=goals, max_episode_steps=30)
        result = agent.solve(env)  # its steps only find out which goals are desirable
        print(f"goals {sorted(result.goals)}: zero-shot {result.zero_shot}, {result.steps} steps, {result.expression}")

        observation, _ = env.reset(seed=0)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, _ = env.step(result.policy(observation))
        earned.append(float(reward))
    return earned


if __name__ == "__main__":
    main()
