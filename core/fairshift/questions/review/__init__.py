"""Which setting shall we sign off?"""
