"""Builds a pod's volumes and mounts from its sources."""

from podium.api.common import digest
from podium.api.competition import Volume
from podium.api.phase import Evaluation
from podium.api.sources import Source
from podium.api.submission import Submission
from podium.contract import labels, volume
from podium.contract.objects import Json
from podium.contract.views import Slot
from podium.workloads import pods


class Volumes:
    """Collects a pod's volumes. Each claim gets one entry, because a pod that lists a claim twice hangs."""

    def __init__(self, store: Volume, competition: Json, spec: Evaluation | None = None) -> None:
        self._store, self._competition = store.claim_name, competition
        self.entries = [pods.store_volume(store)]
        self.config_maps: list[Json] = []
        self._claims = {self._store: pods.STORE}
        self._mounts: dict[str, Json] = {}
        for slot, key in spec.staged_keys().items() if spec else ():
            self.add_staged(slot, key)
        for slot, source in spec.sources().items() if spec else ():
            self.add(slot, source)

    def add_staged(self, name: str, key: str) -> None:
        self.add_on_claim(name, self._store, f"{volume.staged(key)}/{volume.CONTENT}")

    def add(self, name: str, source: Source) -> None:
        """Adds a source that needs no staging."""
        if source.claim:
            self.add_on_claim(name, source.claim.name, source.claim.path)
        elif source.files:
            self._add_inline(name, source.files, self._competition)
        elif source.config_map:
            self._add_projected(name, {"configMap": {"name": source.config_map.name}})
        elif source.secret:
            self._add_projected(name, {"secret": {"secretName": source.secret.name}})

    def add_submission(self, submission: Submission) -> None:
        if received := submission.status.source:
            self.add_on_claim(Slot.SUBMISSION, self._store, volume.upload(volume.Area.SUBMISSIONS, received.sha256))
        else:
            self._add_inline(Slot.SUBMISSION, submission.spec.source.files or {}, submission.reference())

    def add_on_claim(self, name: str, claim: str, path: str | None) -> None:
        if claim not in self._claims:
            self._claims[claim] = f"claim-{len(self._claims)}"
            entry = {"claimName": claim, "readOnly": True}
            self.entries.append({"name": self._claims[claim], "persistentVolumeClaim": entry})
        self._mounts[name] = {"name": self._claims[claim], **({"subPath": path} if path else {})}

    def mount(self, name: str, path: str) -> Json:
        return self._mounts[name] | {"mountPath": path, "readOnly": True}

    def mount_of_root(self, name: str, path: str) -> Json:
        """Mounts the whole claim that the source is on."""
        return {"name": self._mounts[name]["name"], "mountPath": path, "readOnly": True}

    def _add_projected(self, name: str, entry: Json) -> None:
        self.entries.append({"name": f"source-{name}", **entry})
        self._mounts[name] = {"name": f"source-{name}"}

    def _add_inline(self, name: str, files: dict[str, str], owner: Json) -> None:
        config_map = f"{owner['name']}-files-{digest([owner['uid'], files])}"
        keys = {path: f"f{number}" for number, path in enumerate(sorted(files))}
        self.config_maps.append(
            {
                "metadata": {"name": config_map, "labels": labels.MANAGED, "ownerReferences": [owner]},
                "immutable": True,
                "data": {key: files[path] for path, key in keys.items()},
            }
        )
        items = [{"key": key, "path": path} for path, key in keys.items()]
        self._add_projected(name, {"configMap": {"name": config_map, "items": items}})
