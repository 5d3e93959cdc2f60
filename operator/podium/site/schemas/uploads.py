"""Defines the view of an upload in parts."""

from podium.api.common import Model


class UploadView(Model):
    """Describes an upload in parts."""

    id: str
    size: int
    received: int
    """How many bytes have arrived, from the file's start."""
