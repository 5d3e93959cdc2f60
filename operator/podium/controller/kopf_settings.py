"""Tunes Kopf for an operator that only listens: Kopf watches, and writes nothing."""

import logging
from typing import Any

import kopf

from podium.api.settings import Settings
from podium.controller.watches import LABEL_SELECTORS


class _NoDiffs(kopf.AnnotationsDiffBaseStorage):
    """Skips the deep copy that Kopf makes of each object on each event. Only change handlers need it."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}


def configure(kopf_settings: kopf.OperatorSettings, settings: Settings) -> None:
    _check_scope(kopf_settings, settings)
    kopf_settings.peering.standalone = True  # the Lease elects the leader
    kopf_settings.posting.enabled = False
    kopf_settings.scanning.disabled = True  # it would need permission to watch CRDs and namespaces
    kopf_settings.persistence.diffbase_storage = _NoDiffs()
    kopf_settings.watching.chunk_size = 500
    kopf_settings.watching.server_timeout = 600
    for resource, selector in LABEL_SELECTORS.items():
        kopf_settings.watching.label_selectors[resource.group, resource.version, resource.plural] = selector
    kopf_settings.networking.connect_timeout = 5
    kopf_settings.networking.error_backoffs = [1] * 300  # outlasts a restart of the API server
    kopf_settings.queueing.idle_timeout = 0.1  # Kopf keeps a task for each object, and there may be 10,000
    logging.getLogger("kopf.objects").setLevel(logging.WARNING)  # it logs each event, and can quote whole objects


def _check_scope(kopf_settings: kopf.OperatorSettings, settings: Settings) -> None:
    """Refuses a `kopf run` whose scope differs from that of the operator's own lists."""
    if kopf_settings.peering.clusterwide == bool(settings.watch_namespaces):
        flags = " ".join(f"-n {namespace}" for namespace in settings.watch_namespaces) or "-A"
        raise kopf.PermanentError(f"Kopf must watch what the chart's watchNamespaces names. Run it with {flags}")
