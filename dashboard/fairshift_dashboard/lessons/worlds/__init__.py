"""The lessons' synthetic worlds."""
