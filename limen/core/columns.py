"""The columns of a session's trial table, in order, with what each means."""

COLUMNS: dict[str, str] = {
    "subject": "The subject's coded id",
    "session": "The session's number for this subject",
    "condition": "The condition's name in the protocol",
    "block": "The block's number in the session, from 1",
    "trial": "The trial's number within its phase and condition; a repeat keeps the number",
    "attempt": "Counts every presentation in the session, from 1",
    "phase": "practice or test",
    "status": "answered, missed, voided, interrupted or excluded; fits use answered test trials",
    "stimulus": "The signed level delivered; positive is rightward or clockwise",
    "commanded": "The signed level asked for, which selectors and grouping by level use",
    "stimulus_source": "Whether stimulus is measured or commanded",
    "unit": "The unit of stimulus and commanded",
    "at_limit": "ceiling or floor, where the selector stood at its largest or smallest level",
    "response": "-1 or +1",
    "correct": "1 or 0; empty where the task has no right answer",
    "confidence": "Percent, 50 to 100, in the chosen answer; or a rating from 1",
    "confidence_scale": "percent, ratings or none",
    "confidence_resolution": "The step of the percent scale",
    "confidence_ratings": "The number of ratings on offer",
    "priors": "The protocol's priors for the threshold model, as JSON",
    "response_time_s": "From the prompt to the choice",
    "confidence_time_s": "From the prompt to the confirmed report",
    "responder": "What took the answer",
    "time_s": "The onset, since the block began",
    "planned_time_s": "The onset that was planned, since the block began",
    "onset_s": "The onset, since the session began",
    "duration_s": "From the onset until the stimulus was over and at rest",
    "simulated": "Whether anything in the session was simulated",
}

# Columns that only other tools' tables have.
FOREIGN_COLUMNS: dict[str, str] = {
    "magnitude": "The unsigned level, where stimulus is just the side",
    "count": "How many trials the row stands for",
    "n1": "The first of the two numbers compared",
    "n2": "The second of the two numbers compared",
    "ratio": "The ratio of the two numbers, in place of n1 and n2",
    "log_ratio": "The natural logarithm of that ratio, with or without a sign",
    "nr_s1": "Counts for the negative stimulus, from the surest -1 answer to the surest +1",
    "nr_s2": "The same counts for the positive stimulus",
    "hits": "How many positive stimuli were answered +1",
    "misses": "How many positive stimuli were answered -1",
    "false_alarms": "How many negative stimuli were answered +1",
    "correct_rejections": "How many negative stimuli were answered -1",
}

# What tells one run from another, and so the default grouping.
IDENTITY = ("subject", "session", "condition")

# Columns that a stimulus or device may add to a session's table.
DETAIL_COLUMNS: dict[str, str] = {
    "gain": "The measured peak velocity over the commanded one, from the platform's feedback",
    "lag_s": "How far the platform's feedback ran behind the command",
    "send_late_ms": "The most that a frame of this motion was sent late",
    "frames": "How many frames the stimulus was on the screen",
    "dropped_frames": "How many frames came late while it was",
    "onset_source": "How the onset was timed",
    "phase_cycles": "The grating's phase at its centre",
    "dot_control": "Whether the two sets of dots had equal total area or equal mean size",
}
