"""Access to the Kubernetes API, and file transfer through it."""
