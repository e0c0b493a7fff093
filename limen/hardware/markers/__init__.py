"""Outputs to recorders. Each public module is one `driver` in the rig's `markers` list."""
