# The motions and frequencies are the paper's. The starting levels, ranges and trial counts are
# limen's own, and the simulated subject has the paper's mean thresholds for adults under 40.
name: vestibular-battery
description: Five direction thresholds, after Bermúdez Rey et al. (2016)

stimulus:
  kind: motion
  profile: sinusoidal       # one cycle of sinusoidal acceleration; levels are peak velocities
  frequency_hz: 1

selector:
  kind: staircase
  down: 3
  steps: pest

conditions:
  yaw:
    stimulus: {axis: yaw, unit: deg/s}
    selector: {start: 4, min: 0.02, max: 16}
    question: Which way did you turn?
    observer: {sigma: 0.97}
  lateral:
    stimulus: {axis: lateral, unit: cm/s}
    selector: {start: 4, min: 0.02, max: 20}
    question: Which way did you slide?
    observer: {sigma: 0.58}
  vertical:
    stimulus: {axis: vertical, unit: cm/s}
    selector: {start: 8, min: 0.04, max: 24}
    question: Which way did you move?
    answers: [Down, Up]
    observer: {sigma: 1.24}
  roll-1hz:
    stimulus: {axis: roll, unit: deg/s}
    selector: {start: 3, min: 0.02, max: 12}
    question: Which way did you tilt?
    observer: {sigma: 0.66}
  roll-0.2hz:
    stimulus: {axis: roll, unit: deg/s, frequency_hz: 0.2}
    selector: {start: 2, min: 0.01, max: 4}   # 4 deg/s ends 10 degrees over
    question: Which way did you tilt?
    observer: {sigma: 0.35}

order: blocked
practice:
  trials: 6                 # before each condition
trials: 100

confidence: slider

breaks:
  between_blocks: true
  duration_s: 60

timing:
  cue_s: 0.3
  gap_s: 3

wording:
  answers: [Left, Right]
  instructions: >-
    After each movement, say which way you went and how sure you are, from 50% (a pure guess)
    to 100% (certain). The direction is random each time. After a tilt, the chair comes back
    upright once you have answered.

observer:
  mu: 0
