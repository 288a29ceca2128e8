"""The one migration of results that were pickled in version 3 (release 397ae37).

Such a pickle names our classes, and holds each object's attributes as they then were.
`moved_modules.py` lets `pickle.load` find the classes, and `Result.__setstate__` then hands over to
`migration.py`.
"""
