"""Version 3 of the study file. Model files and links are still in version 2."""
