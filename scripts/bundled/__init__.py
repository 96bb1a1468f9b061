"""The build of the bundled model. Run `python -m scripts.bundled --help`."""
