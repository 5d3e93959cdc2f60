"""Declares the site's routes. They only parse requests and choose responses."""
