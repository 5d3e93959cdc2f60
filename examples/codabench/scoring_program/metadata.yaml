command: python3 score.py
