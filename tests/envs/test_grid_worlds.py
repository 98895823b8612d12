from collections import Counter

import numpy as np
import pytest

from ltlkit.envs import Craft, FourRooms, Letter, Office
from ltlkit.envs.four_rooms import BASE_TASKS, GOALS, STAY

UP, RIGHT, DOWN, LEFT = range(4)
SMALL = "XXXXXX\nXa  hX\nX As X\nXXXXXX\n"


def walk(world, actions, **options):
    world.reset(seed=0, options=options)
    return [world.step(action) for action in actions]


def test_craft_labels_hold_while_the_agent_stands_there_and_nothing_is_used_up():
    steps = walk(Craft(SMALL), [LEFT, UP, UP, RIGHT, LEFT])
    assert [info["label"] for *_, info in steps] == [set(), {"got_wood"}, {"got_wood"}, set(), {"got_wood"}]


def test_craft_declares_night_only_with_a_clock():
    assert len(Craft(SMALL).propositions) == 9
    assert "at_shelter" in Craft(SMALL).propositions
    assert "night=True" in Craft(SMALL).proposition_hints["is_night"]
    assert set(Craft(SMALL, night=True).propositions) - set(Craft(SMALL).propositions) == {"is_night"}


def test_the_clock_and_the_steps_left_until_dark():
    steps = walk(Craft(SMALL, night=True, observation="features"), [DOWN] * 48)
    for step, (features, *_, info) in enumerate(steps, start=1):
        hour = (12 + step) % 24
        assert ("is_night" in info["label"]) == (hour in (22, 23, 0, 1, 2, 3, 4))
        assert features.tolist() == [2, 3, 1, 22 - hour if 4 <= hour <= 21 else 0]


def test_slip_goes_each_other_way_equally_often():
    world = Craft("...\n.A.\n...\n", slip=0.3)
    world.reset(seed=0)
    counts = Counter((world.reset(), world.step(UP))[1][4]["cell"] for _ in range(4000))
    shares = {cell: count / 4000 for cell, count in counts.items()}
    assert shares == pytest.approx({(0, 1): 0.7, (1, 0): 0.1, (1, 2): 0.1, (2, 1): 0.1}, abs=0.02)


def test_four_rooms_has_the_stated_doors_and_goals():
    walls = FourRooms().grid.walls
    assert np.flatnonzero(~walls[:, 6]).tolist() == [2, 10]
    assert np.flatnonzero(~walls[6, :6]).tolist() == [2]
    assert np.flatnonzero(~walls[7, 7:]).tolist() == [10 - 7]
    assert (~walls).sum() == 104
    assert len(set(GOALS)) == 40
    assert [GOALS[goal] for goal in (1, 4, 13, 22, 23, 31, 39)] == [
        (3, 9),
        (1, 1),
        (1, 11),
        (11, 10),
        (2, 1),
        (2, 11),
        (11, 11),
    ]
    assert [sum(2**bit for bit in range(6) if goal in BASE_TASKS[f"bit{bit}"]) for goal in range(40)] == list(range(40))


@pytest.mark.parametrize("slip", [0, 1])
def test_staying_ends_an_episode_only_on_a_goal_and_pays_only_on_a_desirable_one(slip):
    world = FourRooms(goals=np.array([2, 39]), slip=slip)
    for cell in map(tuple, world.cells.tolist()):
        _, reward, terminated, _, info = walk(world, [STAY], cell=cell)[0]
        assert (info["cell"], terminated, reward) == (cell, cell in GOALS, cell in (GOALS[2], GOALS[39]))
        assert info.get("goal") == (GOALS.index(cell) if terminated else None)
    assert not world.tables.terminated[:, :STAY].any()


def test_four_rooms_starts_anywhere():
    world = FourRooms(goals=[])
    world.reset(seed=0)
    assert len({world.reset()[0] for _ in range(2000)}) == 104


def test_office_walls_block_both_ways_but_for_the_doors():
    world = Office()
    for x, y in np.ndindex(12, 9):
        right = x < 11 and (x % 3 < 2 or y in (1, 7))
        up = y < 8 and (y % 3 < 2 or x in {2: (1, 10), 5: (1, 4, 7, 10)}[y])
        for action, is_open, target in ((RIGHT, right, (8 - y, x + 1)), (UP, up, (7 - y, x))):
            assert walk(world, [action], cell=(8 - y, x))[0][4]["cell"] == (target if is_open else (8 - y, x))
    moves = world.tables.next_state[..., 0]
    assert all(moves[to, (action + 2) % 4] == state for (state, action), to in np.ndenumerate(moves) if to != state)


def test_the_way_to_the_office_with_coffee():
    route = [LEFT, UP, UP, LEFT, UP, UP, RIGHT, UP, UP, RIGHT, RIGHT, DOWN, RIGHT, DOWN, DOWN]
    labels = [info["label"] for *_, info in walk(Office(), route)]
    assert [name for label in labels for name in label] == ["a", "b", "coffee", "office"]


def test_letter_wraps_and_so_do_its_distances():
    steps = walk(Letter("A...a\n.....\nb....\n", observation="features"), [LEFT, RIGHT, UP])
    assert [(features.tolist(), info["label"]) for features, *_, info in steps] == [
        ([0, 2], {"a"}),
        ([1, 1], set()),
        ([2, 0], {"b"}),
    ]


def test_text_shows_the_agent_and_the_clock():
    world = Craft(SMALL, night=True, render_mode="ansi")
    walk(world, [RIGHT] * 10)
    assert world.render() == "XXXXXX\nXa  hX\nX  sAX\nXXXXXX\n22:00, night\n"
    assert Office().map_text().splitlines()[5:7] == ["|     |k    |     |     |", "+-- --+-- --+-- --+-- --+"]


@pytest.mark.parametrize("make", [Craft, FourRooms, Letter, Office])
def test_a_frame_is_the_picture_with_the_agent_on_its_cell(make):
    world = make(render_mode="rgb_array")
    cell = world.reset(seed=0)[1]["cell"]
    picture = world.picture()
    size = len(picture) // world.shape[0]
    assert picture.shape == (world.shape[0] * size, world.shape[1] * size, 3)
    changed = np.argwhere((world.render() != picture).any(axis=2)) // size
    assert set(map(tuple, changed.tolist())) == {cell}


def test_night_darkens_all_but_the_shelter():
    world = Craft(SMALL, night=True, render_mode="rgb_array")
    walk(world, [DOWN] * 10)
    darker = (world.render() < world.picture()).all(axis=2)
    size = len(darker) // 4
    assert np.argwhere(~darker[5::size, 5::size]).tolist() == [[2, 3]]


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        (Craft, {"observation": "pixels"}, "'index' or 'features'"),
        (Craft, {"night": "no"}, "True or False"),
        (Craft, {"map": "A.\n", "observation": "features"}, "this map has none"),
        (Office, {"slip": 10}, "probability from 0 to 1"),
        (Office, {"slip": float("nan")}, "probability from 0 to 1"),
        (Letter, {"render_mode": "text"}, "'ansi' or 'rgb_array'"),
        (FourRooms, {"goals": [40]}, "from 0 to 39"),
        (FourRooms, {"goals": 3}, "a list"),
        (FourRooms, {"goals": [True, False]}, "whole number"),
        (FourRooms, {"goals": [0, 1] * 20}, "bit vector"),
    ],
)
def test_bad_arguments_are_refused(make, arguments, message):
    with pytest.raises(ValueError, match=message):
        make(**arguments)


@pytest.mark.parametrize("cell", [(0, 0), (20, 1), 5])
def test_an_episode_cannot_start_off_the_floor(cell):
    with pytest.raises(ValueError, match="open cell"):
        FourRooms().reset(options={"cell": cell})
