"""Version 2 of the formats. It states only what differs from version 1."""
