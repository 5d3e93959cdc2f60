"""What the operator, the pods and the CLI agree on. Standard library only."""
