"""What tools/lint and tools/test run."""
