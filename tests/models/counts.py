"""Published count vectors (nR_S1, nR_S2)."""

# HMeta-d's example (Fleming 2017)
HMETAD = ([52, 32, 35, 37, 26, 12, 4, 2], [2, 5, 15, 22, 33, 38, 40, 45])
# The help text of Maniscalco & Lau's fit_meta_d_MLE.m
MANISCALCO_LAU = ([100, 50, 20, 10, 5, 1], [3, 7, 8, 12, 27, 89])
# HMeta-d's bug tracker
TWO_RATINGS = ([208, 674, 236, 10], [36, 339, 638, 351])
# metadpy's simulated data set, pooled
SIMULATED = ([273, 290, 392, 413, 283, 206, 85, 58], [43, 90, 191, 281, 418, 367, 294, 316])
# Maniscalco et al. 2017, experiment 2, subject 1
BIASED = ([8, 38, 30, 38, 83, 41, 17, 0], [0, 1, 3, 15, 70, 64, 60, 42])
# Rouault et al. 2018, experiment 2, subject 1
SPARSE = ([0, 17, 30, 5, 0, 0, 0, 2, 6, 13, 2, 0], [0, 3, 18, 4, 1, 0, 0, 0, 9, 62, 36, 2])
