"""The commands that make, read and change Submissions."""
