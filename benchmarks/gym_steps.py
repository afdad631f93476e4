"""The CPU time of a step of schedkit-gym, under a policy that takes the first allowed action."""

import time

from schedkit_gym import SchedulingEnv
from timing import header, row

_CURVE = "power:rate=0.8"
_WIDER = ",families=5,setup=0.5,due=0.3"


def microseconds(environment: SchedulingEnv, steps: int) -> tuple[float, float]:
    """For each step: the steps alone, and with the resets between episodes."""
    began = time.process_time()
    stepping = 0.0
    taken = 0
    while taken < steps:
        _, info = environment.reset(seed=taken)
        ready = time.process_time()
        done = False
        while not done:
            _, _, done, _, info = environment.step(info["action_mask"].argmax())
            taken += 1
        stepping += time.process_time() - ready
    return 1e6 * stepping / taken, 1e6 * (time.process_time() - began) / taken


if __name__ == "__main__":
    header("µs a step", "Machines", "Steps alone", "With resets")
    for source, machines in (
        ("lognormal:tasks=24", 4),
        ("lognormal:tasks=100", 8),
        (f"lognormal:tasks=100{_WIDER}", 8),
        ("layered:tasks=30", 4),
        ("layered:tasks=100", 8),
        (f"layered:tasks=100{_WIDER}", 8),
        ("layered:tasks=1000", 8),
    ):
        environment = SchedulingEnv(source, machines=machines, curve=_CURVE)
        microseconds(environment, 4000)  # Long enough for the kernels to be compiled.
        best = min(microseconds(environment, 1000) for _ in range(3))
        row(f"`{source}`", machines, *(f"{each:.0f}" for each in best))
