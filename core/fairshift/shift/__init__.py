"""Domain adaptation: importance weighting and feature augmentation, from old rows to new."""
