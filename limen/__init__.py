"""limen: run psychophysics experiments, and fit what they record."""

__version__ = "0.1.0"
