"""The operator: watches, reconciles and reports."""
