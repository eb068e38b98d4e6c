"""Completing commands, options and paths in a shell."""

import os

import click
from click.shell_completion import CompletionItem, get_completion_class, shell_complete

SHELLS = ("bash", "zsh", "fish")
_VARIABLE = "_LIFTGATE_COMPLETE"


def script(command: click.Command, shell: str) -> str:
    kind = get_completion_class(shell)
    assert kind
    return kind(command, {}, "liftgate", _VARIABLE).source()


def offers(_context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """From what the help calls the value: a path, or its choices between bars."""
    value = (parameter.metavar or "").strip("[]")
    if value in ("FILE", "DIR", "MODEL", "SQL"):
        return [CompletionItem(typed, type="dir" if value == "DIR" else "file")]
    choices = [word for word in value.split("|") if not word.isupper()] if "|" in value else []
    return [CompletionItem(word) for word in choices if word.startswith(typed)]


def answer_shell(group: click.Group) -> int | None:
    """An exit code, if this process was started by a shell that wants completions."""
    if not (instruction := os.environ.get(_VARIABLE)):
        return None
    return shell_complete(group, {}, "liftgate", _VARIABLE, instruction)
