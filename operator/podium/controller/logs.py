"""Formats the operator's log as one JSON object on each line."""

import json
import logging
from datetime import UTC, datetime

_CONTEXT = ("namespace", "competition", "phase", "submission", "reason")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **{key: getattr(record, key) for key in _CONTEXT if hasattr(record, key)},
        }
        if record.exc_info:
            line["error"] = self.formatException(record.exc_info)
        return json.dumps(line, ensure_ascii=False)


def about(kind: str, namespace: str, name: str) -> dict[str, object]:
    """Returns the `extra` of a line about an object. Under `kopf run`, Kopf's format names it from `k8s_ref`."""
    return {"namespace": namespace, kind.lower(): name, "k8s_ref": {"namespace": namespace, "name": name}}


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    # The level applies to Podium alone. Below WARNING, libraries can quote whole objects, scores included.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("podium").setLevel(level)
