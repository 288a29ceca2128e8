"""How good are these decisions, and for whom?"""
