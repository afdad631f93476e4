"""The script's variables in a process that is sent one function after another.

A function travels with the globals that it uses. If each arrival set them anew, it would undo the
initializer and empty every cache. So each variable and class travels with a digest of its value in
the caller, and a worker keeps its own value for as long as that digest stays the same.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# The digest of a variable that holds code, which a worker takes from each arrival.
ALWAYS_NEW = 0
# In a worker: the latest digest of each variable and class, and the classes themselves.
known_digests: dict[str, int] = {}
_classes: set[type] = set()


def namespace() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


@contextmanager
def keeping_variables(digests: dict[str, int]) -> Iterator[None]:
    """In a worker, around unpickling: put back the variables that the caller has not changed."""
    variables = namespace()
    alike = digests.items() & known_digests.items()
    unchanged = [name for name, digest in alike if digest != ALWAYS_NEW]
    kept = {name: variables[name] for name in unchanged if name in variables}
    try:
        yield
    finally:
        variables.update(kept)
    known_digests.update(digests)


def update_class(
    name: str, digest: int, set_state: Callable[[type, Any], object], kind: type, state: Any
) -> None:
    """In a worker: set the attributes of a class, if the caller has changed them."""
    _classes.add(kind)  # Once collected, it would come back without its attributes.
    if known_digests.get(name) != digest:
        set_state(kind, state)
