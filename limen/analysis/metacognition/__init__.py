"""The parts of the meta-d′ model; `limen.analysis.models.metad` puts them together."""
