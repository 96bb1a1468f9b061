"""The two models. This folder is flat and self-contained, because checkpoints carry a copy of it."""
