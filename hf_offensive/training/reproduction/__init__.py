"""Both papers' tables, with their baselines and more ablations."""
