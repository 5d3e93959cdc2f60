"""Makes Podium's decisions in pure functions: admission, the queue, a Submission's steps, and ranking."""
