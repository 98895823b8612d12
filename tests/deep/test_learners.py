"""The two deep learners on their own."""

import pickle

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

from ltlkit import LTLError
from ltlkit.rl import check_learner

torch = pytest.importorskip("torch")
from ltlkit.rl.learners.dqn import DQNLearner, PaperLearner  # noqa: E402
from ltlkit.rl.learners.encoding import Encoder, Standardiser, Whitener  # noqa: E402

nn = torch.nn
ACTIONS = spaces.Discrete(3)
FEATURES = spaces.Box(-3, 3, (5,))
IMAGE = spaces.Box(0, 255, (20, 12, 3), np.uint8)
SPACES = {
    "box": FEATURES,
    "far from zero": spaces.Box(1000, 1001, (2, 2), np.float64),
    "scalar": spaces.Box(0, 1, ()),
    "discrete": spaces.Discrete(4, start=-7),
    "multi": spaces.MultiDiscrete([3, 4], start=[1, -2]),
    "image": IMAGE,
    "channels first": spaces.Box(0, 255, (1, 40, 40), np.uint8),
    "dict": spaces.Dict(picture=IMAGE, place=FEATURES, room=spaces.Discrete(3), held=spaces.MultiBinary(2)),
    "tuple": spaces.Tuple([spaces.Discrete(5), FEATURES]),
}
both = pytest.mark.parametrize("kind", [DQNLearner, PaperLearner])


def lesson(space, heads, size=8, seed=0):
    space.seed(seed)
    observations = concatenate(space, [space.sample() for _ in range(size)], create_empty_array(space, size))
    rng = np.random.default_rng(seed)
    return observations, rng.integers(3, size=size), rng.random((size, heads))


def train(learner, space, seeds):
    for seed in seeds:
        learner.update(*lesson(space, learner.heads, seed=seed))
    return learner


def same_state(first, second):
    first, second = first.state(), second.state()
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("name", SPACES)
def test_follows_the_protocol_in_every_space(name):
    check_learner(DQNLearner, SPACES[name], ACTIONS)


def test_the_papers_learner_follows_the_protocol():
    check_learner(PaperLearner, SPACES["tuple"], ACTIONS)


@pytest.mark.parametrize(
    ("value_range", "levels"), [(None, [2.0, -0.1, -1.0]), ((-1, 3), [2.0, -0.1, 0.5]), ((0, 1), [0.9, 0.02, 0.5])]
)
def test_learns_the_mean_of_noisy_targets(value_range, levels):
    learner = DQNLearner(spaces.Discrete(3), ACTIONS, 1, value_range=value_range, hidden=(64,), learning_rate=1e-2)
    states = np.tile(np.arange(3), 2)
    targets = np.array(levels)[states] + np.repeat([0.02, -0.02], 3)
    for _ in range(400):
        learner.update(states, np.zeros(6, int), targets[:, None])
    assert learner.q_values(np.arange(3))[:, 0, 0] == pytest.approx(levels, abs=0.01)


@both
def test_a_seed_fixes_everything_and_the_global_generator_is_left_alone(kind):
    before = torch.get_rng_state()
    first, again, other = (train(kind(FEATURES, ACTIONS, 2, seed=seed), FEATURES, range(3)) for seed in (1, 1, 2))
    assert torch.equal(before, torch.get_rng_state())
    assert same_state(first, again)
    assert not same_state(first, other)


def test_the_callers_thread_count_changes_nothing_and_is_kept():
    before, learners = torch.get_num_threads(), []
    for threads in (2, 1):
        torch.set_num_threads(threads)
        learners.append(train(DQNLearner(FEATURES, ACTIONS, 2), FEATURES, range(3)))
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    assert same_state(*learners)


@both
def test_resumes_bit_for_bit(kind):
    space = SPACES["dict"]
    unbroken = train(kind(space, ACTIONS, 2), space, range(15))
    unbroken.add_heads(1)
    saved = unbroken.state()
    train(unbroken, space, range(15, 105))
    resumed = kind(space, ACTIONS, 3, seed=9)
    resumed.load_state(saved)
    assert same_state(train(resumed, space, range(15, 105)), unbroken)


@both
def test_goes_on_learning_after_a_trip_to_another_process(kind):
    learner = kind(FEATURES, ACTIONS, 1)
    sent = pickle.loads(pickle.dumps(learner))
    assert same_state(train(sent, FEATURES, range(100)), train(learner, FEATURES, range(100)))


@both
def test_new_heads_leave_the_old_ones_and_then_learn(kind):
    learner = train(kind(FEATURES, ACTIONS, 2), FEATURES, range(5))
    observations, actions, targets = lesson(FEATURES, 4)
    values, lagging = learner.q_values(observations), learner.target_values(observations)
    learner.add_heads(2)
    assert learner.q_values(observations)[:, :2] == pytest.approx(values, abs=1e-6)
    assert learner.target_values(observations)[:, :2] == pytest.approx(lagging, abs=1e-6)

    def errors():
        return np.square(learner.q_values(observations)[np.arange(8), :, actions] - targets).mean(0)

    before = errors()
    for _ in range(200):
        learner.update(observations, actions, targets)
    assert (errors() < before / 4).all()


def test_the_stacked_networks_train_as_separate_modules_do():
    learner = PaperLearner(FEATURES, ACTIONS, 2)
    start, modules = learner.state(), []
    assert np.abs(start["network.weights.1"]).max() <= 0.2
    assert start["network.weights.1"].std() == pytest.approx(0.088, abs=0.004)  # a normal cut at two deviations
    assert (start["network.biases.3"] == np.float32(0.1)).all()
    for head in range(2):
        layers = [nn.Linear(5, 64), nn.Linear(64, 64), nn.Linear(64, 64), nn.Linear(64, 3)]
        for depth, layer in enumerate(layers):
            layer.weight.data = torch.tensor(start[f"network.weights.{depth}"][head].T)
            layer.bias.data = torch.tensor(start[f"network.biases.{depth}"][head, 0])
        modules.append(nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU())][:-1]))
    optimiser = torch.optim.Adam(nn.ModuleList(modules).parameters(), lr=1e-4)
    for seed in range(20):
        observations, actions, targets = lesson(FEATURES, 2, seed=seed)
        learner.update(observations, actions, targets)
        values = torch.stack([module(torch.tensor(observations)) for module in modules], 1)
        optimiser.zero_grad()
        (0.5 * (values[np.arange(8), :, actions] - torch.tensor(targets)).square().sum()).backward()
        optimiser.step()
    expected = torch.stack([module(torch.tensor(observations)) for module in modules], 1)
    assert learner.q_values(observations) == pytest.approx(expected.detach().numpy(), abs=1e-5)


def test_the_papers_target_network_is_copied_every_hundred_updates():
    learner, (observations, _, _) = PaperLearner(FEATURES, ACTIONS, 1), lesson(FEATURES, 1)
    first = learner.q_values(observations)
    assert np.array_equal(train(learner, FEATURES, range(99)).target_values(observations), first)
    assert np.array_equal(train(learner, FEATURES, [99]).target_values(observations), learner.q_values(observations))


def test_trains_a_copy_of_the_callers_trunk():
    trunk = nn.Sequential(nn.Conv2d(3, 4, 3, 2), nn.BatchNorm2d(4), nn.ReLU(), nn.Dropout(), nn.Flatten())
    trunk[0].bias.requires_grad_(False)
    weight, before = trunk[0].weight.detach().clone(), torch.get_rng_state()
    state = train(DQNLearner(IMAGE, ACTIONS, 2, trunk=trunk), IMAGE, range(5)).state()
    assert torch.equal(trunk[0].weight, weight)
    assert torch.equal(before, torch.get_rng_state())
    assert not np.array_equal(state["network.trunk.module.0.weight"], weight.numpy())
    assert np.array_equal(state["network.trunk.module.0.bias"], trunk[0].bias.numpy())
    check_learner(lambda *arguments: DQNLearner(*arguments, trunk=trunk), IMAGE, ACTIONS)


def test_a_trunk_is_given_each_part_as_documented():
    given = {}

    class Trunk(nn.Module):
        def forward(self, parts):
            given.update(parts)
            return parts["place"]

    observations, _, _ = lesson(SPACES["dict"], 1)
    DQNLearner(SPACES["dict"], ACTIONS, 1, trunk=Trunk()).q_values(observations)
    assert np.array_equal(given["place"], observations["place"])
    assert np.array_equal(given["room"], np.eye(3)[observations["room"]])
    assert np.allclose(given["picture"], observations["picture"].transpose(0, 3, 1, 2) / 255)


def test_trunks_with_lazy_layers_or_another_memory_format_learn():
    trunk = nn.Sequential(nn.Conv2d(3, 4, 3, 2), nn.ReLU(), nn.Flatten(), nn.LazyLinear(16))
    packed = nn.Sequential(nn.Conv2d(3, 4, 3, 2), nn.ReLU())
    first, again = (train(DQNLearner(IMAGE, ACTIONS, 2, trunk=trunk), IMAGE, range(3)) for _ in range(2))
    assert same_state(first, again)
    plain = train(DQNLearner(IMAGE, ACTIONS, 2, trunk=packed), IMAGE, range(3))
    packed.to(memory_format=torch.channels_last)
    assert same_state(plain, train(DQNLearner(IMAGE, ACTIONS, 2, trunk=packed), IMAGE, range(3)))


def test_normalisers_reach_the_statistics_of_all_their_batches():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(600, 1))
    data = torch.tensor(np.hstack([50 + 9 * shared, shared + rng.normal(size=(600, 1)), 0 * shared + 0.7])).float()
    standardiser, whitener = Standardiser((3,)), Whitener(3)
    for batch in data.split([1, 99, 500]):
        standardiser.observe(batch)
        whitener.observe(batch)
    assert standardiser(data).mean(0).numpy() == pytest.approx(0, abs=1e-4)
    assert standardiser(data).std(0).numpy() == pytest.approx([1, 1, 0], abs=0.01)
    assert np.corrcoef(standardiser(data)[:, :2].T)[0, 1] > 0.65
    assert np.corrcoef(whitener(data)[:, :2].T)[0, 1] < 0.15


def test_takes_read_only_and_reversed_arrays():
    observations, _, _ = lesson(FEATURES, 1)
    observations.flags.writeable = False
    (encoded,) = Encoder(FEATURES, normalise=False, device=torch.device("cpu"))(observations[::-1])
    assert np.array_equal(encoded, observations[::-1])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: DQNLearner(spaces.Dict(mission=spaces.Text(9)), ACTIONS, 1), "FilterObservation"),
        (lambda: DQNLearner(spaces.Discrete(10**9), ACTIONS, 1), "at most 100,000"),
        (lambda: DQNLearner(FEATURES, FEATURES, 1), "RelabelBuffer"),
        (lambda: DQNLearner(FEATURES, ACTIONS, 1, device="abacus"), "device 'abacus'"),
        (lambda: DQNLearner(FEATURES, ACTIONS, 1, device="cuda:99"), "device 'cuda:99'"),
        (lambda: DQNLearner(FEATURES, ACTIONS, 1, value_range=(1, 0)), "value_range"),
        (lambda: DQNLearner(FEATURES, ACTIONS, 1, learning_rate=0), "learning_rate"),
        (lambda: DQNLearner(FEATURES, ACTIONS, 1, hidden=(8, 0)), "hidden"),
        (lambda: DQNLearner(FEATURES, ACTIONS, 1, trunk=nn.Linear), "must be a torch.nn.Module"),
        (lambda: DQNLearner(FEATURES, ACTIONS, 1, trunk=nn.Linear(4, 4)), r"\[batch, 5\]"),
        (lambda: DQNLearner(FEATURES, ACTIONS, 1).q_values(np.full((1, 5), np.nan)), "not finite"),
        (lambda: DQNLearner(spaces.Discrete(3, start=1), ACTIONS, 1).q_values(np.array([0])), "outside"),
        (lambda: DQNLearner(SPACES["multi"], ACTIONS, 1).q_values(np.array([[4, 0]])), "outside"),
        (lambda: DQNLearner(FEATURES, ACTIONS, 1).load_state(DQNLearner(FEATURES, ACTIONS, 2).state()), "not fit"),
    ],
)
def test_bad_input_names_its_cause(attempt, message):
    with pytest.raises(LTLError, match=message):
        attempt()
