"""Three effects, two objectives and a reader for schedkit.

The classes are given by path, so a command that does not use them imports none of them.
"""

import schedkit as sk


@sk.hookimpl
def schedkit_effects() -> dict[str, str]:
    return {
        "deterioration": "schedkit_effects.wear:Deterioration",
        "fatigue": "schedkit_effects.wear:Fatigue",
        "changeovers": "schedkit_effects.changeovers:Changeovers",
    }


@sk.hookimpl
def schedkit_objectives() -> dict[str, str]:
    return {
        "earliness-tardiness": "schedkit_effects.objectives:EarlinessTardiness",
        "late-work": "schedkit_effects.objectives:LateWork",
    }


@sk.hookimpl
def schedkit_readers() -> dict[str, str]:
    return {"cicirello": "schedkit_effects.cicirello:CicirelloReader"}
