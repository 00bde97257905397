"""Time the package against its peers and at full size: `python -m benchmarks --help`."""
