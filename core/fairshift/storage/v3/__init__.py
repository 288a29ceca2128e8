"""Version 3 of the study file and the link. Model files are still in version 2."""
