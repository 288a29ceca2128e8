"""Study and model files. Both are JSON, and opening one runs no code."""
