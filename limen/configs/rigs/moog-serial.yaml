# This points at `limen emulate moog-serial`. For a real base, copy it with `limen init`, and
# settle every value with `limen commission` before anyone sits on the platform.
name: moog-serial
description: A MOOG 2000-series base on a serial line at 60 Hz, emulated
platform:
  driver: moog
  interface: serial
  device: moog.pty            # the emulator makes this in the current folder
  base_id: 1
  # No source gives these three scales. They are the emulator's; a real base's must be measured.
  translation_m_per_count: 0.00002326
  heave_m_per_count: 0.00001395
  feedback_m_per_count: 0.00001
  feedback: lengths           # or counts, until feedback_m_per_count is known
  geometry: mb-e-6dof-12      # or the joint coordinates and leg limits
  neutral_height_m: 0.22      # above the settled position
  head_offset_m: [0, 0, -0.9] # from the centre of rotation: x forward, y right, z down
  seat_faces: forward
  reversed_axes: []
  limits:                     # what this lab allows a person to feel
    velocity_deg_s: 30
    acceleration_deg_s2: 100
    tilt_deg: 11
    velocity_m_s: 0.3
    acceleration_m_s2: 2
responder:
  driver: keyboard            # or tablet
# A real base also needs its masking noise:
# sound:
#   driver: sounddevice
