"""Posts Kubernetes Events, and logs them."""

import logging

from podium.api.common import stamp
from podium.contract.objects import Json
from podium.controller import logs
from podium.controller.clock import Clock
from podium.controller.writer import Writer
from podium.kube.api import ApiError
from podium.kube.resources import EVENTS

log = logging.getLogger(__name__)


class Events:
    """Posts Events about Podium's objects. A failure to post one is logged, and never fails a reconcile."""

    def __init__(self, writer: Writer, clock: Clock) -> None:
        self._writer, self._clock = writer, clock

    async def post(self, raw: Json, reason: str, message: str, warning: bool = False) -> None:
        """Posts the message's first line only. The rest quotes programs, which may have printed hidden scores."""
        metadata, headline = raw["metadata"], message.partition("\n")[0][:1000]
        about = logs.about(raw["kind"], metadata["namespace"], metadata["name"]) | {"reason": reason}
        log.info("%s", headline, extra=about)
        nanoseconds, now = int(self._clock.exact().timestamp() * 1e9), stamp(self._clock.now())
        event = {
            "metadata": {"name": f"{metadata['name']}.{nanoseconds:x}"},
            "involvedObject": {
                **{key: raw[key] for key in ("apiVersion", "kind")},
                **{key: metadata[key] for key in ("namespace", "name", "uid")},
            },
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": headline,
            "source": {"component": "podium"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        try:
            await self._writer.create(EVENTS, metadata["namespace"], event)
        except ApiError as error:
            # A 403 is expected: a namespace that is being deleted refuses Events.
            level = logging.DEBUG if error.status == 403 else logging.WARNING
            log.log(level, "Could not post an Event: %s", error, extra=about)
