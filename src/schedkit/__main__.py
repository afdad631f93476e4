"""The `schedkit` program. It imports little, so that it handles Ctrl-C from the first moment."""

import gc
import os
import signal
import sys

from schedkit.support.collector import without_collecting

_INTERRUPTED = 130


def main() -> int:
    """Run the command line on this process's arguments, and return its exit status."""
    # A shell starts background jobs with Ctrl-C ignored, and that must stand.
    handled = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if handled:
        signal.signal(signal.SIGINT, _leave)
    # What the imports make lives until the end, so the collector need never look at it.
    with without_collecting():
        from schedkit import cli

        cli.import_commands(sys.argv[1:])
        gc.freeze()
    if handled:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return cli.main()
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        if handled:
            signal.signal(signal.SIGINT, _leave)


def _leave(*_: object) -> None:
    """An import may swallow KeyboardInterrupt or disguise it, and nothing needs tidying."""
    os._exit(_INTERRUPTED)


if __name__ == "__main__":
    sys.exit(main())
