"""The command that compiles every kernel ahead of its first use."""

from schedkit import warming
from schedkit.cli import terminal


def warm() -> None:
    """Compile everything now, so that no later run waits for the compiler.

    It takes a minute or two, once for each install. The code is kept beside the package or, if
    that cannot be written, in the user's cache folder. NUMBA_CACHE_DIR names another folder.

    Example:
      schedkit warm
    """
    warming.warm()
    terminal.say("compiled; later runs will not wait")
