"""A seeded campaign of faults, injected into whole sessions. See docs/reliability.md."""
