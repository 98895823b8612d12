"""PickUpObj's goals and pretraining sets, which can be read without MiniGrid installed."""

from ltlkit.envs.goals import bit_tasks

COLOURS = ("red", "blue", "green", "purple", "yellow")
SHAPES = ("key", "ball", "box")

GOALS = tuple(f"{colour} {shape}" for colour in COLOURS for shape in SHAPES)
"""Each goal's name, from "red key" (0) to "yellow box" (14)."""


def goals_named(description: str) -> tuple[int, ...]:
    """The goals that a colour ("green"), a shape ("key") or both ("yellow box") describe."""
    words = set(description.lower().replace("_", " ").split())
    goals = tuple(goal for goal, name in enumerate(GOALS) if words <= set(name.split()))
    if not words or not goals:
        raise ValueError(
            f"No object is a {description!r}. Give a colour ({', '.join(COLOURS)}), "
            f"a shape ({', '.join(SHAPES)}) or both."
        )
    return goals


BASE_TASKS = bit_tasks(range(1, len(GOALS) + 1))
"""Four tasks that can express any other: the bits of each goal's index plus one."""

FEATURE_TASKS = {name: goals_named(name) for name in ("green", "blue", "yellow", "key")}
"""Four tasks that cannot: they do not tell a ball from a box, or red from purple."""
