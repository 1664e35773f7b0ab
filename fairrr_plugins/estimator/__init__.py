"""From users' tables, labels and learners to the arrays of `core`, and back."""
