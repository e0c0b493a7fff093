# This points at `limen emulate moog-legacy`. For a real base, copy it with `limen init`, and
# settle every value with `limen commission` before anyone sits on the platform.
name: moog-legacy
description: A MOOG 6DOF2000E on UDP at 60 Hz, emulated
platform:
  driver: moog
  interface: udp-legacy
  host: 127.0.0.1
  port: 9991                  # 991 on a real base
  local_port: 0               # any; 992 with a real base
  heave_zero: bottom          # or neutral; a wrong guess is a 0.23 m jump
  feedback: pose              # or lengths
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
