"""The trusted process of a run: it lays out folders, keeps time and reads the scores."""
