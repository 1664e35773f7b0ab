"""The process in which tables are read and learners are fitted."""
