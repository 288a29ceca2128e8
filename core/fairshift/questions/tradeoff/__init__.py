"""What does making the model fair cost?"""
