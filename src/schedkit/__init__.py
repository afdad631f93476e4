"""Schedule job lists and task graphs on workers that learn."""

import lazy_loader

# Each name of `__init__.pyi` is imported on first use, so a program pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
