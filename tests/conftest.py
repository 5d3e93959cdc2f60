"""Makes Hypothesis try the same examples on every run, with no time limit."""

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
# For `make state-machine`, which passes a new seed each time.
settings.register_profile("fresh", settings.get_profile("seeded"), derandomize=False, max_examples=1000)
settings.load_profile("seeded")
