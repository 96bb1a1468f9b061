"""Public tasks, users' tables, vocabularies, graphs and batches."""
