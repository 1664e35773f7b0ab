"""The `fairrr` command. Each subcommand imports what it needs when it runs, so --help is quick."""

from fairrr_plugins.cli.process import main

__all__ = ["main"]
