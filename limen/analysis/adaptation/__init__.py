"""The time course of adaptation (Chen, Engel & Wang 2020).

P(+1) = λ + (1 − 2λ) / (1 + exp(−β (x − α(t)))), where α(t) = a − b exp(−c t).
"""
