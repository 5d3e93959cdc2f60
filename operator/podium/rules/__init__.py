"""Pure decisions: admission, the queue, a Submission's life and ranking."""
