"""The masking noise. Each public module is one `driver` of the rig's `sound` section."""
