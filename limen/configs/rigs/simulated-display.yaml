# A dry run's default rig for gratings and dots.
name: simulated-display
description: The display of a dry run
display:
  driver: simulated
  size_px: [1024, 768]
  width_cm: 32
  distance_cm: 57
  refresh_hz: 60
  gamma: 1
responder:
  driver: simulated
