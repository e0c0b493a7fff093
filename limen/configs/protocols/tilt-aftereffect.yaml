name: tilt-aftereffect
description: The time course of the tilt aftereffect, after Chen, Engel & Wang (2020)

stimulus:
  kind: grating
  varies: orientation       # 0 is vertical; positive is clockwise
  duration_s: 0.2
  size_deg: 10
  spatial_frequency_cpd: 2
  contrast: 0.5
  adapter:                  # on from the start of each block, and between tests
    orientation_deg: 0
    contrast: 0.9
    gap_s: 0.2

selector:
  kind: min-entropy
  min: 41
  max: 55
  step: 0.25
  first_between: [47, 49]   # the very first test is drawn at random from these
  grid:                     # the paper's 810 points; for decay, let b be negative
    a: {min: 46, max: 50, step: 0.5}
    b: {min: 1, max: 3, step: 0.25}
    c: {min: 0.01, max: 0.1, step: 0.01}
    slope: 2
    lapse: 0.05

conditions:
  tilt:

trials: 40                  # in each block
repeats: 5
confidence: none

timing:
  cue_s: 0
  period_s: 3               # tests at 1, 4, 7, ... s, whatever the answers
  first_onset_s: 1
  washout_s: 120

wording:
  question: Which way from the diagonal?
  answers: [Left, Right]
  rest: Rest your eyes. The next block starts by itself.
  instructions: >-
    Keep your eyes on the dot. Between the upright stripes, a slanted pattern flashes every three
    seconds. Say whether it is turned left of the 45° diagonal (more upright) or right of it
    (flatter). Answer before the next flash, and guess if you must.

observer:                   # the point of equality is a - b exp(-c t)
  kind: adaptation
  a: 48
  b: 2
  c: 0.04
