"""The terminal app `fairrr-tui`. It shows results of `fairrr_plugins.study`."""
