"""The liftgate command."""

from liftgate.cli.commands import main

__all__ = ["main"]
