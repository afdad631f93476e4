"""Listing files, reading one within the size limit, and replacing one atomically."""

import glob
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_FILE_BYTES, check_limit
from schedkit.support.questions import QuestionError

PathLike: TypeAlias = str | os.PathLike[str]

_LOCK_FILE = "~$"  # Excel keeps one beside each open workbook.
_NOT_PROBLEMS = ("readme", "license", "licence", _LOCK_FILE)
_OUR_FORMATS = {"md": "markdown", "tex": "latex", "gv": "dot"}
_FORMATS = (
    "json csv markdown latex dot xlsx png svg pdf "
    "tsv jsonl ndjson yaml yml toml xml dax stg graphml gml html htm rst rtf doc docx odt "
    "xls xlsm ods parquet feather arrow h5 npy npz pkl db sqlite ics mpp jpg jpeg gif eps "
    "zip gz bz2 xz zst"
)


@contextmanager
def file_errors(path: PathLike) -> Iterator[None]:
    """Make the errors raised inside name this file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the name of a file, not {excerpt(path)}")
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has seen enough, which is no fault of the file's.
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except QuestionError as error:
        raise error.in_file(str(path)) from None
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def read_bytes(path: PathLike) -> bytes:
    """The content of a file, or of standard input for "-"."""
    if path == "-":
        data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    else:
        check_limit(os.stat(path).st_size, MAX_FILE_BYTES, "bytes")
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    check_limit(len(data), MAX_FILE_BYTES, "bytes")
    return data


def files_in(folder: PathLike) -> list[Path]:
    """The files below a folder, but for hidden ones, read-mes and licences."""
    return [
        path
        for path in sorted(Path(folder).rglob("*"))
        if path.is_file()
        and not path.name.lower().startswith(_NOT_PROBLEMS)
        and not any(
            part.startswith(".") and part != ".test_durations"
            for part in path.relative_to(folder).parts
        )
    ]


def matching(name: str) -> list[str]:
    """The paths that the wildcards * and ? in a name stand for, or else the name itself."""
    if os.path.exists(name):
        return [name]
    paths = glob.glob(name.replace("[", "[[]"))  # Brackets are common in the names of folders.
    return sorted(path for path in paths if not Path(path).name.startswith(_LOCK_FILE)) or [name]


def check_readable_size(size: int) -> None:
    """Refuse to write a file of this many bytes if it could not be read again."""
    check_limit(size, MAX_FILE_BYTES, "bytes for a file that schedkit can read again")


def decode(data: bytes) -> str:
    """The text of UTF-8 bytes, with or without a byte-order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'line {line} is not UTF-8 text; save the file as UTF-8 (in Excel, "CSV UTF-8")'
        ) from None


def format_for(path: PathLike | None, asked: str | None, formats: Sequence[str]) -> str:
    """The format to write: the one that the name ends in, the one asked for, or else the first.

    A name such as plan.html, which promises a format that is not among these, is refused.
    """
    suffix = "" if path is None else Path(path).suffix.lower()[1:]
    named = _OUR_FORMATS.get(suffix, suffix)
    if named not in _FORMATS.split():
        return asked or formats[0]
    if named not in formats:
        raise InputError(f"{path}: cannot write {named} here; the formats are {', '.join(formats)}")
    if asked not in (None, named):
        raise InputError(f"{path}: the name says {named}, but --format says {asked}")
    return named


def _descriptor(path: PathLike) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    step = Path(path).absolute()
    descriptors = os.path.realpath("/dev/fd")
    for _ in range(40):  # Links may run in a circle.
        if step.name.isdecimal() and os.path.realpath(step.parent) == descriptors:
            return int(step.name)
        if not step.is_symlink():
            break
        step = step.parent / step.readlink()
    return None


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` only once it is whole."""
    with file_errors(path):
        if (descriptor := _descriptor(path)) is not None:
            # Opening it by name would empty the file that the shell is appending to.
            with tempfile.TemporaryDirectory() as folder:
                yield (scratch := Path(folder, "output"))
                with open(descriptor, "wb", closefd=False) as stream:
                    stream.write(scratch.read_bytes())
            return
        if os.path.exists(path) and not os.path.isfile(path):
            yield Path(path)  # A device or a pipe has nothing to replace.
            return
        target = Path(path).resolve()
        scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
        try:
            scratch.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, scratch)
            yield scratch
            with open(scratch, "ab") as written:
                os.fsync(written)  # Some file systems only now find that they are full.
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
