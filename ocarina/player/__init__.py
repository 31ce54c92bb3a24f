"""Supervises processes. It knows only a `Command`, and can start, poll and stop it."""
