name: yaw-threshold
description: Yaw direction threshold with confidence, after Yi & Merfeld (2016)

stimulus:
  kind: motion
  axis: yaw
  profile: sinusoidal       # one cycle of sinusoidal acceleration
  frequency_hz: 1
  unit: deg/s               # levels are peak velocities

selector:
  kind: staircase
  down: 3                   # 3-down/1-up
  steps: pest
  start: 4
  min: 0.02
  max: 16

conditions:
  yaw:

practice:
  trials: 10                # with feedback, on a staircase of their own
trials: 100

confidence: slider          # 50 to 100%
resolution: 1

timing:
  cue_s: 0.3                # noise starts this long before the motion
  gap_s: 3                  # at least this long between motions

wording:
  question: Which way did you turn?
  answers: [Left, Right]
  instructions: >-
    After each turn, say which way you went and how sure you are, from 50% (a pure guess)
    to 100% (certain). The direction is random each time, whatever came before. It is fine
    to be guessing often, and fine to be certain often.

observer:                   # the simulated subject of a dry run or a study
  mu: 0.5
  sigma: 1
  k: 1
