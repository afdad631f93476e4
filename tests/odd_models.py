"""Effects and objectives that break what built-in methods might assume, and mixes with them."""

import math
import random

import attrs
import numpy as np

import naive_model
import schedkit as sk


@attrs.frozen
class Wear(sk.Effect):
    growth: float = 0.05

    def time(self, step):
        return step.time * (1 + self.growth * math.sqrt(step.start))


@attrs.frozen
class Hurry(sk.Effect):
    """A later start can mean an earlier end."""

    def time(self, step):
        return step.time * (0.1 if step.start > 12 else 2.0)


@attrs.frozen
class Tiredness(sk.Effect):
    rest: float = 0.2

    def tired(self, step):
        return step.state * math.exp(-self.rest * step.idle)

    def time(self, step):
        return step.time * (1 + self.tired(step) / 20)

    def next_state(self, step):
        return self.tired(step) + self.time(step)


@attrs.frozen(eq=False)
class Changeovers(sk.Effect):
    table: np.ndarray = attrs.field(factory=lambda: np.zeros((0, 0)))

    def prepare(self, problem):
        shape = len(problem) + 1, len(problem)
        return attrs.evolve(self, table=np.random.default_rng(0).integers(0, 9, shape))

    def time(self, step):
        return step.time + self.table[step.previous, step.task] * (1 + step.machine % 2)


@attrs.frozen
class OwnLearning(sk.Effect):
    def time(self, step):
        return step.normal * (1 + step.experience) ** -0.3 + step.position % 2


@attrs.frozen
class Deviation(sk.Objective):
    early: float = 0.5

    def cost(self, done):
        due = min(done.due, 30.0)
        return done.weight * max(done.end - due, self.early * (due - done.end))


@attrs.frozen
class Revenue(sk.Objective):
    """Every cost is negative."""

    regular = True

    def cost(self, done):
        return -done.weight * 100 / (1 + done.end)


@attrs.frozen
class LongestFlow(sk.Objective):
    combines = "max"
    regular = True

    def cost(self, done):
        return done.weight * (done.end - done.release)


@attrs.frozen
class WorstMiss(sk.Objective):
    combines = "max"

    def cost(self, done):
        return abs(done.end - done.due) - 5 if done.due < math.inf else -math.inf


@attrs.frozen
class Waves(sk.Objective):
    def cost(self, done):
        return math.sin(done.end / 3 + done.task)


EFFECTS = [Wear(), Hurry(), Tiredness(), Changeovers(), OwnLearning()]
OBJECTIVES = [Deviation(), Revenue(), LongestFlow(), WorstMiss(), Waves()]


def odd_mix(seed, most_tasks=5, **keywords):
    """A random mix of the model's parts, with a plugin's effect, its objective, or both."""
    rng = random.Random(seed)
    problem = naive_model.random_mix(seed, most_tasks, objective=None, **keywords)
    effect, objective = rng.choice(EFFECTS), rng.choice(OBJECTIVES)
    changes = [{"effect": effect}, {"objective": objective}]
    return problem.replace(**rng.choice([*changes, changes[0] | changes[1]]))
