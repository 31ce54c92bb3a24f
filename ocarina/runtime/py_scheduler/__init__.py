"""Lets a module written for py-scheduler register its jobs."""

from .registry import JobRegistry

__all__ = ["JobRegistry"]
