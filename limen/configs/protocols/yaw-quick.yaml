name: yaw-quick
description: Yaw direction threshold in few trials, guided by confidence and stopped on precision

stimulus:
  kind: motion
  axis: yaw
  profile: sinusoidal       # one cycle of sinusoidal acceleration
  frequency_hz: 1
  unit: deg/s               # levels are peak velocities

selector:
  kind: confidence-entropy
  min: 0.02
  max: 16

priors:                     # or the name of a file that 'limen priors' wrote
  unit: deg/s
  sigma:
    median: 1
    spread: 2.2             # SD of the logarithm: wide, so that it suits patients too

stop:
  interval_ratio: 2         # until σ's 95% interval spans no more than this factor
  min_trials: 20

conditions:
  yaw:

practice:
  trials: 10                # with feedback; the test starts afresh
trials: 100                 # at most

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
