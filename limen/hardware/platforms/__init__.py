"""Motion platforms. Each public module is one `driver` of the rig's `platform` section."""
