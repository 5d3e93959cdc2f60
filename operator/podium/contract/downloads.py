"""Defines the request to stage a file that the site offers as a download."""

from dataclasses import dataclass

from podium.contract.staging import StagingRequest


@dataclass(frozen=True)
class DownloadRequest(StagingRequest):
    """Asks for the archive that a source names as it is. Without `unpacked_key`, it is an ordinary request."""

    unpacked_key: str = ""  # the key under which the same source is staged unpacked
