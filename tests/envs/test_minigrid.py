import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from ltlkit.envs import MiniGridLabeller, MiniGridLabels
from ltlkit.envs.objects import BASE_TASKS, FEATURE_TASKS, GOALS
from ltlkit.envs.sightings import compact_observation

pytest.importorskip("minigrid")

LEFT, RIGHT, FORWARD, PICK_UP, DROP, TOGGLE = range(6)


def pickup(**arguments):
    return gym.make("ltlkit/PickUpObj-v0", **arguments).unwrapped


def objects_in(world):
    things = {cell: world.grid.get(*cell) for cell in np.ndindex(7, 7)}
    return {GOALS.index(f"{it.color} {it.type}"): cell for cell, it in things.items() if it and it.can_pickup()}


def route_to_face(world, target):
    start = (*world.agent_pos, world.agent_dir)
    queue, routes = [start], {start: []}
    for x, y, heading in queue:
        dx, dy = ((1, 0), (0, 1), (-1, 0), (0, -1))[heading]
        if (x + dx, y + dy) == tuple(target):
            return routes[x, y, heading]
        thing = world.grid.get(x + dx, y + dy)
        ahead = (x + dx, y + dy, heading) if thing is None or thing.can_overlap() else (x, y, heading)
        for action, pose in enumerate([(x, y, (heading - 1) % 4), (x, y, (heading + 1) % 4), ahead]):
            if pose not in routes:
                routes[pose] = routes[x, y, heading] + [action]
                queue.append(pose)
    raise AssertionError(f"{target} cannot be reached")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("observation", "shape"), [("compact", (15, 23)), ("pixels", (84, 84, 3))])
def test_pickupobj_passes_gymnasiums_checker(observation, shape):
    world = pickup(observation=observation)
    check_env(world, skip_render_check=True)
    assert world.reset()[0].shape == shape


def test_every_room_has_one_desirable_object_and_all_can_be_fetched():
    world, rng = pickup(goals="key"), np.random.default_rng(0)
    for seed in range(300):
        world.reset(seed=seed)
        objects = objects_in(world)
        assert sorted(GOALS[goal].endswith("key") for goal in objects) == [False] * 4 + [True]
        routes = {goal: route_to_face(world, cell) for goal, cell in objects.items()}
        goal = rng.choice(list(objects))
        assert all(world.step(action)[1:] == (-0.1, False, False, {"label": set()}) for action in routes[goal])
        info = {"label": set(GOALS[goal].split()), "goal": goal}
        assert world.step(PICK_UP)[1:] == (2 if "key" in GOALS[goal] else -0.1, True, False, info)


def test_the_compact_observation_is_the_room_as_the_agent_sees_it():
    world, rng = pickup(goals=[3, 8]), np.random.default_rng(0)
    for seed in range(100):
        world.reset(seed=seed)
        sightings = [world.step(action)[0] for action in rng.integers(3, size=5)][-1]
        objects = objects_in(world)
        assert set(np.flatnonzero(sightings.any(axis=1))) == set(objects)
        for goal, cell in objects.items():
            forward, right = 4 * sightings[goal, 4:6] * np.sign(sightings[goal, [6, 8]] - sightings[goal, [7, 9]])
            assert tuple(world.agent_pos + forward * world.dir_vec + right * world.right_vec) == cell
            assert sightings[goal, 1] == (tuple(world.front_pos) == cell)
            assert sightings[goal, 16] == (world.grid.get(*world.front_pos) is not None)
            assert sightings[goal, 18] == (world.grid.get(*world.agent_pos + world.right_vec) is not None)


@pytest.mark.parametrize(
    ("obstacles", "ways"),
    [
        ([(1, -1)], [1, 0, 0, 1]),
        ([(2, 0)], [0, 0, 0, 1]),
        ([(1, -2)], [1, 0, 0, 0]),
        ([(2, -1), (0, -1)], [0, 0, 0, 0]),
    ],
)
def test_the_compact_observation_shows_which_ways_are_clear(obstacles, ways):
    features = compact_observation({(2, -2): 0} | {cell: 1 + goal for goal, cell in enumerate(obstacles)}, [False] * 8)
    assert features[0, 10:14].tolist() == ways
    assert (features[0, 14] > 0) == (not any(ways))


@pytest.mark.parametrize(("goals", "count"), [([], 4), (range(15), 1), (range(13), 3)])
def test_tasks_with_no_desirable_goal_or_few_others(goals, count):
    world = pickup(goals=goals, max_steps=2)
    world.reset(seed=0)
    assert len(objects_in(world)) == count
    assert [world.step(LEFT)[3] for _ in range(2)] == [False, True]


def test_goals_by_name_and_the_pretraining_sets():
    assert pickup(goals=["Yellow_box", "red", 4]).goals == (0, 1, 2, 4, 14)
    for tasks, distinct in ((BASE_TASKS, 15), (FEATURE_TASKS, 8)):
        assert len(tasks) == 4
        assert len({tuple(goal in goals for goals in tasks.values()) for goal in range(15)}) == distinct


@pytest.mark.parametrize(
    ("goals", "message"), [("pink box", "No object is a 'pink box'"), ([15], "0 to 14"), (3, "list")]
)
def test_unknown_goals_are_refused(goals, message):
    with pytest.raises(ValueError, match=message):
        pickup(goals=goals)


def test_labels_tell_the_story_of_door_key():
    env = MiniGridLabels(gym.make("MiniGrid-DoorKey-6x6-v0"))
    world = env.unwrapped
    assert {"door_locked", "yellow_door_locked", "door_closed"} <= env.reset(seed=0)[1]["label"]
    places = {world.grid.get(*cell).type: cell for cell in np.ndindex(6, 6) if world.grid.get(*cell)}

    def use(kind, action):
        return [env.step(each)[4]["label"] for each in [*route_to_face(world, places[kind]), action]]

    before, after = use("key", PICK_UP)[-2:]
    assert (before - after, after - before) == (
        {"facing_key", "facing_yellow_key"},
        {"carrying_key", "carrying_yellow_key"},
    )
    before, after = use("door", TOGGLE)[-2:]
    assert after - before == {"door_open", "yellow_door_open"}
    assert "door_locked" not in after
    labels = use("goal", FORWARD)
    assert "on_yellow_door" in labels[0]
    assert "facing_goal" in labels[-2]
    assert "on_goal" in labels[-1]


@pytest.mark.parametrize("name", ["LavaGapS5", "KeyCorridorS3R1", "Dynamic-Obstacles-5x5", "MultiRoom-N2-S4"])
def test_labels_use_only_declared_propositions(name):
    env = gym.make(f"MiniGrid-{name}-v0")
    labeller, seen = MiniGridLabeller(env), set()
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=300):
        observation, _, terminated, truncated, info = env.step(action)
        seen |= labeller(observation, info)
        if terminated or truncated:
            env.reset()
    assert "facing_wall" in seen
    assert seen <= set(labeller.propositions)
    assert ("on_lava" in seen) == name.startswith("Lava")


def test_the_labeller_refuses_other_worlds():
    with pytest.raises(ValueError, match="not a MiniGrid world"):
        MiniGridLabeller(gym.make("CartPole-v1"))
