"""Speed, memory and quality, measured. docs/benchmarks.md holds the results."""
