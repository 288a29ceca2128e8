"""Will it hold on new people?"""
