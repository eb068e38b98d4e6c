"""Options as Python callers meet them: as keywords in signatures, docstrings and messages."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, get_args, get_type_hints

from liftgate.errors import InputError, RunError
from liftgate.schemas.options import Settings

# Quoted text is matched so as to be left alone, since it may be a user's own.
_OPTION = re.compile(
    r"""
    "[^"\n]*"
    | --(?P<negated>no-)?(?P<name>[a-z]+(?:-[a-z]+)*)
      (?: [ =](?P<value>"[^"\n]*"|-?\d+(?:\.\d+)?(?:e[-+]\d+)?) | (?P<is_subject>(?=\ is\ )) )?
    """,
    re.VERBOSE,
)


def as_keywords(message: str, renamed: Mapping[str, str] = MappingProxyType({})) -> str:
    """The message with the command's options in Python's spelling: min_lr=3 for --min-lr 3.

    `renamed` gives the parameter of each option that a function takes under another name.
    """

    def keyword(match: re.Match[str]) -> str:
        name = (match["name"] or "").replace("-", "_")
        if name not in Settings.model_fields:
            return match[0]
        spelled = renamed.get(name, name)
        if match["is_subject"] is not None:
            return spelled
        if Settings.model_fields[name].annotation in (bool, bool | None):
            return f"{spelled}={not match['negated']}"
        # Only a column's name is left out with "".
        is_left_out = name in renamed and match["value"] == '""'
        return f"{spelled}={None if is_left_out else match['value'] or ''}"

    return _OPTION.sub(keyword, message)


@contextmanager
def python_errors(renamed: Mapping[str, str] = MappingProxyType({})) -> Iterator[None]:
    """Errors name options as keywords, and quote their sample, since the caller has the rows already."""
    try:
        yield
    except (InputError, RunError) as error:
        message = as_keywords(error.in_full, renamed)
        if error.reading and error.answer:
            keywords = ", ".join(f"{name}={value!r}" for name, value in error.answer.items())
            message += f"\nIf that is right, add: {keywords}"
        raise type(error)(message, option=error.option, answer=error.answer) from None


def lists_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Spell out `**options: Unpack[Keywords]` in the signature and the docstring, for `help` and for notebooks.

    The docstring's line `{options}` becomes an entry for each option that it does not describe itself.
    """
    signature, docstring = inspect.signature(function), inspect.getdoc(function) or ""
    *own, options = signature.parameters.values()
    [keywords] = get_args(get_type_hints(function)[options.name])
    described = set(re.findall(r"\w+", " ".join(re.findall(r"^(.*) : ", docstring, re.MULTILINE))))
    parameters, entries = [], []
    for name, annotation in keywords.__annotations__.items():
        field = Settings.model_fields.get(name)
        default = None if field is None or field.default_factory else field.default
        written = annotation.__forward_arg__
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=written)
        )
        if field and name not in described:
            heading = f"{name} : {written}" + (f", default {default!r}" if default else "")
            entries.append(f"{heading}\n    {_for_python(str(field.description))}")
    function.__signature__ = signature.replace(parameters=[*own, *parameters])  # type: ignore[attr-defined]
    function.__doc__ = docstring.replace("{options}", "\n".join(entries))
    return function


def _for_python(description: str) -> str:
    return as_keywords(description).replace("; repeat it for each", ", or a list of them")
