"""The kinds of model. Each is fitted as a path of models, from the fairest to the unconstrained."""
