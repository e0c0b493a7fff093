"""The options of the meta-d′ model."""

from typing import Literal, Self

from pydantic import Field, model_validator

from limen.analysis.noise import NoiseName
from limen.analysis.options import ColumnNames, GroupOptions, Spread
from limen.core.trial import MOST_RATINGS


class MetadOptions(GroupOptions):
    method: Literal["ml", "bayes", "group"] = "ml"
    criterion: Literal["absolute", "relative"] = "absolute"
    padding: float | None = Field(None, ge=0, le=10)
    ratings: int | None = Field(None, ge=2, le=MOST_RATINGS)
    levels: Literal["proportional", "pooled"] = "proportional"
    response_specific: bool = False
    s: float = Field(1.0, ge=0.1, le=10)  # the spread of S1's evidence over that of S2's
    distribution: NoiseName = "normal"
    trial_covariates: ColumnNames = ()
    criteria: bool = False  # whether to report them

    prior_meta_d_sd: Spread | None = None
    prior_criterion_sd: Spread | None = None
    # HMeta-d's priors for log M
    prior_mean: float | None = Field(0.0, ge=-50, le=50)
    prior_mean_sd: Spread = 1.0
    prior_effect_sd: Spread = 1.0
    prior_sd_scale: Spread = 1.0

    @model_validator(mode="after")
    def _need_a_bayesian_method(self) -> Self:
        if self.method == "ml":
            self.refuse_changed(["prior_meta_d_sd", "prior_criterion_sd"], "needs method=bayes")
        return self
