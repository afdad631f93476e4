"""Plugins in loose files, imported under a name that any process derives alike."""

import hashlib
import importlib.util
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from schedkit.support.opened_files import files_read

MODULE_PREFIX = "_schedkit_file_"


class LooseFile(NamedTuple):
    """A plugin's file name and source, which are all that another process needs."""

    filename: str
    source: bytes

    @property
    def module_name(self) -> str:
        """A name that depends on the source, so that an edited file is another module."""
        stem = re.sub(r"\W", "_", Path(self.filename).stem)
        return f"{MODULE_PREFIX}{stem}_{hashlib.sha256(self.source).hexdigest()[:12]}"

    def load(self, path: Path) -> ModuleType:
        """Import the source, which `path` holds."""
        name = self.module_name
        if name not in sys.modules:
            module = ModuleType(name)
            module.__file__ = str(path)
            module.__spec__ = importlib.util.spec_from_file_location(name, path)
            module.__dict__["__loose_file__"] = self  # So that workers can be sent the source.
            sys.modules[name] = module
            try:
                # Not through the import system, whose bytecode cache can miss a quick edit.
                with files_read() as read:
                    exec(compile(self.source, str(path), "exec"), module.__dict__)
                module.__dict__["__files_read__"] = read  # A results file depends on them.
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]
