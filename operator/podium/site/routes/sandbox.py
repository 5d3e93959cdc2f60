"""Gives the files that organisers and programs wrote a sandbox, so that none can act as its viewer."""

# Scripts may run, for plots, but in an origin of their own.
SANDBOX_HEADERS = {"Content-Security-Policy": "sandbox allow-scripts", "Cache-Control": "private, no-cache"}
