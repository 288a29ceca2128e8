"""Version 4 of the study file and the link. A model file is still in version 3."""
