"""A table and a choice of columns, made into what a learner takes."""
