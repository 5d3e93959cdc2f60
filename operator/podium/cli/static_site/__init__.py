"""Copies what an anonymous visitor sees of a running site into static files, for `podium export --site`."""
