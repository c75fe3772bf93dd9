"""What tools/bench runs. docs/performance.md has the method."""
