"""The operator. `handlers` is its entry point, and each kind has a package with its reconciler."""
