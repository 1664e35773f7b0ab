"""Presents results as sentences, tables, JSON, plots, HTML and scripts. It computes nothing."""
