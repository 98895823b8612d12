import numpy as np
import pytest
from gymnasium import spaces

from ltlkit import LTLError
from ltlkit.rl import PerHead, TabularLearner, check_learner


class Table:
    rate = 0.5

    def __init__(self, observation_space, action_space, heads):
        self.q = np.zeros((observation_space.n, heads, action_space.n))

    def q_values(self, observations):
        return self.q[observations]

    def update(self, observations, actions, targets):
        self.q[observations, :, actions] += self.rate * (targets - self.q[observations, :, actions])

    def add_heads(self, n):
        self.q = np.pad(self.q, ((0, 0), (0, n), (0, 0)))

    def state(self):
        return {"q": self.q}

    def load_state(self, state):
        self.q = state["q"]


class OneTask:
    def __init__(self, observation_space, action_space):
        self.q = np.zeros((observation_space.n, action_space.n))

    def q_values(self, observations):
        return self.q[observations]

    def update(self, observations, actions, targets):
        self.q[observations, actions] += 0.5 * (targets - self.q[observations, actions])


class OneTaskWithExtras(OneTask):
    state, load_state = Table.state, Table.load_state

    def target_values(self, observations):
        return self.q[observations] / 2


def table(**changes):
    return type("Changed", (Table,), changes)


def scaling_targets(self, observations, actions, targets):
    Table.update(self, observations, actions, targets)
    targets *= 2


def every_action(self, observations, actions, targets):
    self.q[observations] += 0.5 * (targets[:, :, None] - self.q[observations])


def only_upwards(self, observations, actions, targets):
    self.q[observations, :, actions] = np.maximum(self.q[observations, :, actions], targets)


def bootstrapping(self, observations, actions, targets):
    Table.update(self, observations, actions, targets + 0.9 * self.q[observations].max(2))


def reused_buffer(self, observations):
    buffer = vars(self).setdefault("buffer", np.zeros((100, *self.q.shape[1:])))
    buffer[: len(observations)] = self.q[observations]
    return buffer[: len(observations), : self.q.shape[1]]


def slowing(self, observations, actions, targets):
    Table.update(self, observations, actions, targets)
    self.rate = max(self.rate * 0.9, 0.05)


FAULTS = [
    ("no update method", table(update=None)),
    ("raised TypeError", OneTask),
    (r"shape \(5, 4, 3\)", table(q_values=lambda self, o: self.q[o].swapaxes(1, 2))),
    (r"shape \(3, 4\)", table(q_values=lambda self, o: self.q[o].squeeze())),
    (r"target_values returned shape", table(target_values=lambda self, o: self.q[o, 0])),
    ("numpy array, not a list", table(q_values=lambda self, o: self.q[o].tolist())),
    ("finite floats", table(q_values=lambda self, o: self.q[o] * np.nan)),
    ("changes the targets", table(update=scaling_targets)),
    ("own memory", table(q_values=reused_buffer)),
    ("call to call", table(q_values=lambda self, o: self.q[o] + np.random.default_rng().random() / 10)),
    ("rest of the batch", table(q_values=lambda self, o: self.q[o] - self.q[o].mean(0) / 100)),
    ("does not move", table(rate=0)),
    ("does not move", table(rate=-0.01)),
    ("does not move", table(update=only_upwards)),
    ("does not move", table(update=bootstrapping)),
    ("does not move", table(update=lambda self, o, a, t: Table.update(self, o[:1], a[:1], t[:1]))),
    ("actions bleed", table(update=every_action)),
    ("actions bleed", table(update=lambda self, o, a, t: Table.update(self, o, a - 1, t))),
    ("heads bleed", table(update=lambda self, o, a, t: Table.update(self, o, a, t.mean(1, keepdims=True)))),
    ("heads bleed", table(update=lambda self, o, a, t: Table.update(self, o, a, t[:, ::-1]))),
    ("observations bleed", table(update=lambda self, o, a, t: Table.update(self, o[::-1], a, t))),
    ("q_values has 3", table(add_heads=lambda self, n: None)),
    ("earlier heads", table(add_heads=lambda self, n: setattr(self, "q", np.pad(self.q, ((0, 0), (n, 0), (0, 0)))))),
    ("dict from str to numpy arrays", table(state=lambda self: {"q": self.q.tolist()})),
    ("does not restore q_values", table(load_state=lambda self, state: None)),
    ("goes on differently", table(update=slowing)),
]


@pytest.mark.parametrize(("message", "factory"), FAULTS)
def test_each_fault_is_named(message, factory):
    with pytest.raises(LTLError, match=message):
        check_learner(factory, updates=400)


def test_all_faults_are_listed_and_no_others():
    with pytest.raises(LTLError) as caught:
        check_learner(table(update=scaling_targets, load_state=lambda self, state: None))
    assert str(caught.value).count("\n- ") == 2


@pytest.mark.parametrize(
    "factory", [Table, table(rate=1), table(rate=1e-4), TabularLearner, PerHead(OneTask), PerHead(OneTaskWithExtras)]
)
def test_right_tables_pass(factory):
    assert check_learner(factory) is None


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(5, start=2),
        spaces.Box(-np.inf, np.inf, (4,)),
        spaces.Box(-3e38, 3e38, (4,)),
        spaces.Dict(at=spaces.Box(0, 20, (2,)), holding=spaces.Discrete(3)),
    ],
)
def test_right_networks_pass(space):
    pytest.importorskip("torch")
    from ltlkit.rl.learners.dqn import DQNLearner

    assert check_learner(DQNLearner, space, spaces.Discrete(3)) is None


def test_continuous_actions_are_refused():
    with pytest.raises(LTLError, match="Discrete action_space"):
        check_learner(Table, spaces.Discrete(3), spaces.Box(0, 1))


def test_per_head_offers_only_what_its_copies_have():
    plain, full = (PerHead(kind)(spaces.Discrete(2), spaces.Discrete(2), 12) for kind in (OneTask, OneTaskWithExtras))
    assert not any(hasattr(plain, name) for name in ("target_values", "state", "load_state"))
    full.update(np.array([0]), np.array([1]), np.arange(12.0)[None])
    restored = PerHead(OneTaskWithExtras)(spaces.Discrete(2), spaces.Discrete(2), 12)
    restored.load_state(full.state())
    assert restored.target_values(np.array([0]))[0, :, 1].tolist() == [head / 4 for head in range(12)]


def test_per_head_refuses_one_learner_for_all_heads():
    space = spaces.Discrete(2)
    learner = OneTask(space, space)
    with pytest.raises(LTLError, match="each head needs its own"):
        PerHead(learner)
    with pytest.raises(LTLError, match="same learner twice"):
        PerHead(lambda *_: learner)(space, space, 2)
