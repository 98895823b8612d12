"""A user's own worlds, in a folder that is called envs and has no __init__.py."""

import os
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from names import NAMES


class Corridor(gym.Env):
    """Walk left or right from the S of a layout such as "k..S.d". It emits no labels."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, layout, render_mode=None):
        self.cells, self.render_mode = Path(layout).read_text().strip(), render_mode
        self.observation_space, self.action_space = gym.spaces.Discrete(len(self.cells)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.cells.index("S")
        return self.place, {"cell": "S"}

    def step(self, action):
        self.place = min(max(self.place + 2 * action - 1, 0), len(self.cells) - 1)
        return self.place, 0.0, False, False, {"cell": self.cells[self.place]}

    def render(self):
        image = np.zeros((1, len(self.cells), 3), np.uint8)
        image[0, self.place] = 255
        return image


class Troubled(Corridor):
    """Raises an error, kills its process, or waits at a gate for as long as the file "closed" is there."""

    def __init__(self, layout, trouble, render_mode=None):
        super().__init__(layout, render_mode)
        self.trouble = trouble

    def reset(self, *, seed=None, options=None):
        if self.trouble == "error":
            raise RuntimeError("the floor gave way")
        if self.trouble == "crash":
            os._exit(9)
        while Path(self.trouble, "closed").exists():
            Path(self.trouble, f"{os.getpid()}.waiting").touch()
            time.sleep(0.05)
        return super().reset(seed=seed)


def label(observation, info):
    return {NAMES[info["cell"]]} if info["cell"] in NAMES else set()
