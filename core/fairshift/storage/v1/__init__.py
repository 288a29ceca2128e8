"""Version 1 of the formats. It names nothing of the code inside, and never changes."""
