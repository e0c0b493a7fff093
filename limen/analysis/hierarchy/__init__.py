"""Group models: one positive parameter of many fits, drawn from a log-normal population.

    log value of a unit = fixed effects + its subject's offset + its own offset

A unit is one group of trials, such as one subject in one condition. A model supplies each unit's
likelihood for the log value (`Likelihoods`), and `pool` does the rest.
"""
