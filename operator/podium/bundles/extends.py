"""Deals with what a manifest says, but the operator cannot see, about a Phase that `extends` another."""

from collections.abc import Callable

from podium.api.phase import PhaseSpec
from podium.bundles.model import Imported
from podium.bundles.objects import phases_in
from podium.contract.objects import Json
from podium.rules.inheritance import merged


def settle(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """Writes out in full each Phase that sets a default over its base's value. The objects must have been checked.

    The operator takes a value at its default for one that is not set, so it would use the base's.
    """
    manifests = {manifest["metadata"]["name"]: manifest for manifest in imported.of_kind("Phase")}

    def settled(name: str) -> PhaseSpec:
        manifest = manifests[name]
        if (base_name := manifest["spec"].get("extends")) in manifests:
            _settle_one(imported, file_of(manifest), manifest, settled(base_name))
        chain = [manifest]
        while base := manifests.get(chain[-1]["spec"].get("extends")):
            chain.append(base)
        return phases_in(chain)[0].spec

    for name, manifest in manifests.items():
        if "extends" in manifest["spec"]:
            settled(name)


def _settle_one(imported: Imported, file: str, manifest: Json, base: PhaseSpec) -> None:
    stated, key = manifest["spec"], f"Phase/{manifest['metadata']['name']}"
    base_name, base_fields = stated["extends"], base.json_dict(defaults=False)
    if base.network == "Open" and "network" not in stated:
        imported.warn(file, key, f"It does not inherit `network: Open` from {base_name}. Set network to Open or None.")
    meant = merged(stated, base_fields)
    as_the_operator_sees_it = merged(PhaseSpec.model_validate(stated).json_dict(defaults=False), base_fields)
    if PhaseSpec.model_validate(meant) != PhaseSpec.model_validate(as_the_operator_sees_it):
        manifest["spec"] = {field: value for field, value in meant.items() if field != "extends"}
        imported.warn(
            file,
            key,
            f"It sets a field back to its default, which the cluster cannot tell from leaving it to {base_name}. "
            "So it is written out in full, with no `extends`. Do not apply this manifest with kubectl.",
        )
