"""Tables read from files, and written back with only their labels changed."""
