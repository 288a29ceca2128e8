"""Does a deployed model stay good and fair, period after period?"""
