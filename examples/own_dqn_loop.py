"""A single-file DQN of your own becomes LPOPL with one output per subtask and action, and one call of `relabel`."""

import copy
import random

import gymnasium as gym
import torch
from torch import nn

import ltlkit
from ltlkit.rl import relabel

PLACES = {3: "shed", 13: "jetty", 15: "goal"}
GAMMA = 0.9

random.seed(0)
torch.manual_seed(0)
env = gym.make("FrozenLake-v1", is_slippery=False)
d = ltlkit.decompose({"errand": "F(shed & F goal)", "tour": "F shed & F jetty & F goal"}, alphabet="exclusive")
heads = len(d.subtasks)

network = nn.Sequential(nn.Embedding(16, 64), nn.ReLU(), nn.Linear(64, heads * 4), nn.Unflatten(-1, (heads, 4)))
target_network = copy.deepcopy(network)
optimiser = torch.optim.Adam(network.parameters(), 1e-3, fused=True)


def update(batch):
    cells, actions, next_cells, letters, terminated, truncated = torch.tensor(batch).T
    rewards, dones, next_heads = relabel(d, letters, terminated.float(), truncated)  # each [batch, heads]
    with torch.no_grad():
        future = target_network(next_cells).amax(2).gather(1, next_heads)
    values = network(cells)[torch.arange(len(batch)), :, actions]
    optimiser.zero_grad()
    nn.functional.mse_loss(values, rewards + GAMMA * (1 - dones) * future).backward()
    optimiser.step()


def episode(task, epsilon):
    """Yield each transition, with the node of the task that it led to."""
    cell, _ = env.reset()
    node = d.successors(PLACES.get(cell, ""))[d.start[task]]
    terminated = truncated = False
    while node < heads and not (terminated or truncated):
        explore = random.random() < epsilon
        action = random.randrange(4) if explore else int(network(torch.tensor(cell))[node].argmax())
        next_cell, _, terminated, truncated, _ = env.step(action)
        letter = d.letter(PLACES.get(next_cell, ""))
        node = d.table[node, letter]
        yield (cell, action, next_cell, letter, terminated, truncated), node
        cell = next_cell


memory = []
while len(memory) < 8_000:
    for transition, _ in episode(random.choice(list(d.start)), epsilon=max(0.2, 1 - len(memory) / 8_000)):
        memory.append(transition)
        if len(memory) % 3 == 0:
            update(random.choices(memory, k=128))
        if len(memory) % 100 == 0:
            target_network.load_state_dict(network.state_dict())

steps = {}
for task in d.start:
    nodes = [node for _, node in episode(task, epsilon=0)]
    steps[task] = len(nodes) if nodes[-1] == d.success else None
print(steps)
