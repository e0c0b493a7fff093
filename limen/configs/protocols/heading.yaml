name: heading
description: Heading discrimination, left or right of straight ahead

stimulus:
  kind: motion
  axis: heading
  unit: deg                 # levels are angles from straight ahead
  profile: gaussian
  duration_s: 2
  sigmas: 3
  peak_velocity_m_s: 0.12   # 10 cm of travel
  slow_return_s: 4          # every trial goes forward, so each one comes back

selector:
  kind: constant
  levels: [0.5, 1, 2, 4, 8, 16]
  max: 16

conditions:
  heading:

practice:
  trials: 6
trials: 120

confidence: slider

breaks:
  every_trials: 60

timing:
  cue_s: 0.3
  gap_s: 3

wording:
  question: Were you heading left or right of straight ahead?
  answers: [Left, Right]
  instructions: >-
    You will move forward, a little to the left or the right. Say which, and how sure you are,
    from 50% (a pure guess) to 100% (certain). The chair then slides slowly back.

observer:
  mu: 0
  sigma: 3
