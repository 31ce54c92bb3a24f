"""Ocarina runs the scripts in a folder when they should run, each in its own environment, once."""

__version__ = "1.0.0"
