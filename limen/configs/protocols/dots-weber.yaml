name: dots-weber
description: Number comparison on a staircase, for Weber's W, after Piantadosi (2016)

stimulus:
  kind: dots                # n against n + 1
  layout: intermixed        # black and white; or side-by-side
  control: area             # the same total area, smallest dot and largest dot
  duration_s: 0.5
  size_deg: 14

selector:
  kind: staircase
  down: 2                   # two right answers raise n; one error lowers it
  steps: linear
  step: 1
  start: 4
  min: 1
  max: 40

conditions:
  dots:

practice:
  trials: 4
trials: 50

confidence: none

timing:
  cue_s: 0
  gap_s: 1.5

wording:
  question: Which were there more of?
  answers: [Black, White]
  instructions: >-
    Black and white dots will flash, too briefly to count. Say which colour had more dots,
    whatever their sizes.

fits:
  models: [weber]

observer:
  kind: weber
  w: 0.2
