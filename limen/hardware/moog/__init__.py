"""A MOOG six-axis base.

`drive` runs in the session's process and talks to `streamer`, a process of its own, where `pilot`
decides every frame. `codecs` and `links` turn those into each interface's bytes.
"""
