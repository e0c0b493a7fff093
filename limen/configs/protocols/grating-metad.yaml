name: grating-metad
description: Tilt discrimination at one level with confidence, for d′ and meta-d′

stimulus:
  kind: grating
  varies: tilt              # degrees either way from orientation_deg
  orientation_deg: 0
  duration_s: 0.1
  size_deg: 10
  spatial_frequency_cpd: 2
  contrast: 0.3

selector:
  kind: constant
  levels: [1]               # aim for 70 to 80% right
  max: 16                   # for --set selector.kind=staircase, to find that level

conditions:
  grating:

practice:
  trials: 10
trials: 200

confidence: ratings         # or slider
ratings: 4

timing:
  cue_s: 0
  gap_s: 1.5

breaks:
  every_trials: 100

wording:
  question: Which way did the stripes lean?
  answers: [Left, Right]
  instructions: >-
    Keep your eyes on the dot. Stripes will flash, with their tops leaning slightly left or right.
    Say which way, and then how sure you are. Try to use the whole scale.

observer:
  mu: 0
  sigma: 1.3
  k: 1.3
