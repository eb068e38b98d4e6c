"""Which files under a folder or a pattern are a table's parts, and whether they are all of them."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

from liftgate.errors import AbsentError, InputError
from liftgate.text import listing, printable

# What gives away a table whose folder also keeps the files of deleted and overwritten rows.
_TABLE_FORMATS = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "metadata/*.metadata.json": "an Iceberg table",
    "snapshot/snapshot-*": "a Paimon table",
}
_ENDINGS_IN_TABLES = (".parquet", ".orc", ".avro")
_UNFINISHED = "_temporary"
_SHARD = re.compile(r"(.*)-(\d+)-of-(\d+)(.*)")


def local_parts(path: Path) -> list[str]:
    # The standard library, unlike fsspec, follows links to folders as the shell does.
    pattern = Path(glob.escape(str(path)) if path.is_dir() else path, "**")
    _require_listable(pattern, _root(path.as_posix(), not path.is_dir()))
    # os.path, because Path.is_dir raises in a folder that may be listed but not entered.
    found = {name for name in _matches(pattern.parent) + _matches(pattern) if not os.path.isdir(name)}  # noqa: PTH112
    return _data_files(found, path.as_posix(), is_pattern=not path.is_dir())


def _matches(pattern: Path | str) -> list[str]:
    found = glob.glob(str(pattern), recursive=True, include_hidden=True)  # noqa: PTH207
    return [Path(name).as_posix() for name in found]


def _require_listable(pattern: Path, root: str) -> None:
    """Refuse a folder that may not be opened, which a search would take for an empty one."""
    searched = takewhile(lambda step: glob.has_magic(str(step)), (pattern, *pattern.parents))
    for step in searched:
        for folder in _matches(f"{step}/"):
            is_skipped = any(map(_is_skipped, _steps_under(root, folder)))
            if not is_skipped and not os.access(folder, os.R_OK | os.X_OK, effective_ids=os.name == "posix"):
                raise InputError(
                    f"there is no permission to list its folder {printable(Path(folder).name)}, so rows may be "
                    "missed. Check its owner and mode."
                )


def remote_parts(storage: Any, path: str) -> list[str]:
    is_pattern = glob.has_magic(path) and not storage.isdir(path)
    # fsspec leaves out a folder that it cannot list. Object stores, whose drivers are async, list all keys at once.
    strictly = {} if storage.async_impl else {"on_error": _raise_unless_absent}
    tops = storage.glob(path, detail=True, **strictly) if is_pattern else {path: {"type": "directory"}}
    found: set[str] = set()
    for top, about in tops.items():
        found.update(storage.find(top, **strictly) if about["type"] == "directory" else [top])
    return _data_files(found, path, is_pattern)


def _raise_unless_absent(error: Exception) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _root(path: str, is_pattern: bool) -> str:
    """The folder itself, or a pattern's last folder before any wildcard."""
    if not is_pattern:
        return path
    before_wildcard = re.split(r"[*?[]", path)[0]
    return before_wildcard.rpartition("/")[0]


def _steps_under(root: str, name: str) -> list[str]:
    return [] if name == root else name.removeprefix(f"{root.rstrip('/')}/").split("/")


def _is_skipped(step: str) -> bool:
    """Whether a name holds no rows: Spark's _SUCCESS and .crc, or Excel's lock. _day=3 is a partition."""
    return step.startswith((".", "_", "~$")) and "=" not in step


def _data_files(found: set[str], path: str, is_pattern: bool) -> list[str]:
    steps = {
        name: _steps_under(_root(path, is_pattern), name) for name in sorted(found) if not name.endswith("/")
    }
    every_step = {step for own in steps.values() for step in own}
    if _UNFINISHED in every_step:
        raise InputError(
            f"it holds {_UNFINISHED}, so the job that writes it has not finished. Wait, or remove that folder."
        )
    for sign in _TABLE_FORMATS.keys() & every_step:
        raise _not_plain(_TABLE_FORMATS[sign])
    files = [name for name, own in steps.items() if not any(map(_is_skipped, own))]
    endings = {PurePosixPath(name).suffix for name in files} - {""}
    for name, own in steps.items():
        skipped = list(filter(_is_skipped, own))
        if (
            skipped
            and all(step.startswith("_") for step in skipped)
            and PurePosixPath(name).suffix in endings
        ):
            raise InputError(
                f"{printable('/'.join(own))} looks like a part, but Spark and Hive skip names that start with _. "
                "Rename it, or leave it out with a pattern such as '[!_]*'."
            )
    if not is_pattern:
        _require_every_shard(files)
    return files


def _require_every_shard(files: list[str]) -> None:
    """Refuse a gap among shards. Beam, TensorFlow and Hugging Face write their number into each one's name."""
    found: dict[tuple[str, int], set[str]] = defaultdict(set)
    for shard in filter(None, map(_SHARD.fullmatch, files)):
        found[shard[1], int(shard[3])].add(shard[2])
    for (_, total), shards in found.items():
        if len(shards) < total:
            raise InputError(
                f"its files' names say that there are {total:,} parts, and it has {len(shards):,}. Wait for the "
                "rest, or name those that you mean with a pattern."
            )


def require_one_kind(files: list[str]) -> list[str]:
    if not files:
        raise AbsentError("there is no such file, and no file under that name. Check the path.")
    kinds = sorted({PurePosixPath(name).suffix.lower() for name in files})
    if len(kinds) > 1:
        # They could be the same rows twice, or no predictions at all.
        raise InputError(
            f"its files end in {listing(kinds)}. Pick one kind with a pattern, such as '*{kinds[-1]}'."
        )
    return files


def refuse_table_formats(files: Iterable[str], find: Callable[[str], list[str]] = _matches) -> None:
    """Look in every folder above the files, by their whole paths, for a sign of a table that they belong to."""
    paths = [PurePosixPath(name) for name in files if name.lower().endswith(_ENDINGS_IN_TABLES)]
    # A table's partitions are many, and hold no signs. The first file's are searched in case they are whole tables.
    folders = {
        folder for path in paths for folder in path.parents if path is paths[0] or "=" not in folder.name
    }
    for folder in folders:
        for sign, kind in _TABLE_FORMATS.items():
            if folder.name and find(f"{glob.escape(str(folder))}/{sign}"):
                raise _not_plain(kind)


def _not_plain(kind: str) -> InputError:
    return InputError(
        f"it is part of {kind}, whose folder also keeps deleted rows. Export the current version, or read it "
        "with a --query."
    )
