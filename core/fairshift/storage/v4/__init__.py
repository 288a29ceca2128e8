"""Version 4 of the study file, the link and the model file."""
