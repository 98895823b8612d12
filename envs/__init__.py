"""Gymnasium worlds that emit labels, their maps, and task suites. Importing this package registers the worlds."""

import gymnasium as gym

from ltlkit.envs.craft import Craft, craft_map
from ltlkit.envs.finite import FiniteEnv
from ltlkit.envs.four_rooms import FourRooms
from ltlkit.envs.letter import Letter, letter_map
from ltlkit.envs.minigrid_labels import MiniGridLabeller, MiniGridLabels
from ltlkit.envs.office import Office
from ltlkit.envs.suites import SUITES, suite
from ltlkit.envs.tables import Tables, make_tables

__all__ = [
    "SUITES",
    "Craft",
    "FiniteEnv",
    "FourRooms",
    "Letter",
    "MiniGridLabeller",
    "MiniGridLabels",
    "Office",
    "Tables",
    "craft_map",
    "letter_map",
    "make_tables",
    "suite",
]

gym.register("ltlkit/Craft-v0", "ltlkit.envs.craft:Craft")
gym.register("ltlkit/FourRooms-v0", "ltlkit.envs.four_rooms:FourRooms")
gym.register("ltlkit/Letter-v0", "ltlkit.envs.letter:Letter")
gym.register("ltlkit/Office-v0", "ltlkit.envs.office:Office")
gym.register("ltlkit/PickUpObj-v0", "ltlkit.envs.minigrid_pickup:PickUpObj")
