# A dry run's default rig: an ideal six-axis platform, and a simulated subject.
name: simulated-platform
description: The platform of a dry run
platform:
  driver: simulated
  geometry: mb-e-6dof-12
  neutral_height_m: 0.22
  head_offset_m: [0, 0, -0.9]   # x forward, y right, z down
  limits:                       # what a person may feel
    velocity_deg_s: 30
    acceleration_deg_s2: 100
    tilt_deg: 11
    velocity_m_s: 0.3
    acceleration_m_s2: 2
responder:
  driver: simulated
