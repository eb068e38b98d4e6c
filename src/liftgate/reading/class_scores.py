"""A score column for each class, matched by name and never by position."""

import re
from collections.abc import Iterable

from liftgate.errors import InputError
from liftgate.reading.classes import Classes
from liftgate.schemas.labels import class_key
from liftgate.text import listing, quoted

_PREFIX = re.compile(
    r"(?:\.?(?:y|prediction|predicted|pred|class)[\s_.:-]*)?(?:(?:probability|proba|prob|score|class|p)[\s_.:-]*)?",
    re.IGNORECASE,
)


def class_columns(
    header: list[str], taken: Iterable[str], classes: Classes, pattern: str | None
) -> dict[str, str]:
    """The column of each class, by the class's key; empty if there are no such columns.

    Columns that share the others' prefix but name no label belong to classes that have no rows.
    """
    free = [name for name in header if name not in set(taken)]
    if pattern:
        before, _, after = pattern.partition("*")
        families = [(before, after)]
    else:
        starts = {
            name[:end] for name in free for end in range(min(len(name), 24)) if _PREFIX.fullmatch(name[:end])
        }
        families = [(start, "") for start in sorted(starts)]
    matched = [(family, _members(free, *family)) for family in families]
    most = max((len(classes.keys() & members.keys()) for _, members in matched), default=0)
    if not pattern and most < 2:
        return {}
    best = [(family, members) for family, members in matched if len(classes.keys() & members.keys()) == most]
    if len(best) > 1:
        choices = listing(f"{before}*" for (before, _), _ in best)
        raise InputError(
            f"{choices} could each be the classes' scores. Choose one with --score.", option="score"
        )
    (before, after), members = best[0]
    if lacking := [text for key, text in classes.items() if key not in members]:
        raise InputError(
            f"there is no score column {quoted(before + lacking[0] + after)} for the class {quoted(lacking[0])}. "
            'Add it, or pass --score "" to judge the predictions alone.'
        )
    is_marked = bool(after) or before[-1:] in tuple("_.:- ")
    return {key: name for key, name in members.items() if is_marked or key in classes}


def _members(names: list[str], before: str, after: str) -> dict[str, str]:
    fitting = [
        name for name in names if name.startswith(before) and name.endswith(after) and name != before + after
    ]
    return {class_key(name.removeprefix(before).removesuffix(after)): name for name in fitting}
