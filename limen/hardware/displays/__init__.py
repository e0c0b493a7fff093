"""Displays. Each public module is one `driver` of the rig's `display` section."""
