"""The speed and memory benchmarks. Run `python -m scripts.benchmark --help`."""
