"""Learn the Office once with no task, then plan formulas that the agent has never seen."""

import gymnasium as gym

import ltlkit.envs  # noqa: F401  (registers the worlds)
from ltlkit.experiments.plan_map import draw_plan
from ltlkit.rl import Composer, NoPlanError, evaluate

ERRAND = "F(coffee & X F office) & F(mail & X F office) & G !decoration"

agent = Composer(gym.make("ltlkit/Office-v0"), seed=0).learn(5_000)

print(agent.plan(ERRAND))
print("Score against the exact optimum:", evaluate(agent, tasks=ERRAND).score)
draw_plan(agent, ERRAND, "plan.png")

print(agent.plan("F(coffee & X F b)", myopic=True))
print(agent.plan("F(coffee & X F b)"))

try:
    agent.policy("F(coffee & X mail)")
except NoPlanError as error:
    print(error)
