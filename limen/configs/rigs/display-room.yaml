# An example of a real screen. Copy it with 'limen init display-room', and measure your own.
name: display-room
description: A real screen, to copy and measure
display:
  driver: psychopy
  screen: 0                 # 1 for a second screen
  size_px: [1920, 1080]
  width_cm: 53.1            # of the lit area
  distance_cm: 57           # from the eye
  refresh_hz: 60            # a session refuses to start at any other rate
  gamma: 2.2                # from a photometer; 1 if the screen is already linearised
  # photodiode: {corner: bottom-right, size_px: 40}
responder:
  driver: window            # or tablet
