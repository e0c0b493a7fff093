# For rehearsing gratings and dots in a window on any desktop, or under Xvfb. Sizes and timing
# are only nominal, so its sessions are marked simulated.
name: desktop-window
description: A window on any desktop, for rehearsal
display:
  driver: psychopy
  fullscreen: false
  vsync: false              # the clock paces the frames
  size_px: [1024, 768]
  width_cm: 32
  distance_cm: 57
  refresh_hz: 60
  gamma: 1
responder:
  driver: window
