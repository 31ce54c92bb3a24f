"""Lets a chord written for the library Nozzle run on `core.dag`."""
