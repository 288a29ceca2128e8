"""A file becomes a typed table; its columns get roles and become features."""
