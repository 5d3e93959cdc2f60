"""Names the routes at which a site answers the operator."""

KEY_HEADER = "X-Podium-Key"  # holds the route, signed with the site's key

SPACE = "/internal/volume/space"  # the volume's Space
ARRIVING = "/internal/volume/arriving"  # by Phase, the earliest time that an upload with no Submission yet may get
