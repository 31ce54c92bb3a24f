"""Schedules and calendars. Pure: time is an argument."""
