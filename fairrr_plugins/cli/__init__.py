"""The `fairrr` command. Each subcommand imports what it needs when it runs, so --help is quick."""

from fairrr_plugins.cli.app import main

__all__ = ["main"]
