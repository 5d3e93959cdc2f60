"""Pure builders of the Kubernetes objects that Podium creates."""
