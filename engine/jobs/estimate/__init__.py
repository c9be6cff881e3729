"""The job `estimate`."""
