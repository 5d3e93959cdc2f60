"""Implements `podium validate`, which checks a bundle without a cluster."""

from collections import Counter

from podium.bundles.model import Options
from podium.cli.competitions import bundle_options
from podium.cli.terminal import show, tell


@bundle_options.with_options
def validate(bundle: bundle_options.BundleArgument, options: Options) -> None:
    """Check a bundle or Podium manifests with no cluster, and report every problem."""
    from podium.bundles.environments import could_predict_apart

    with bundle_options.loaded(bundle, options) as imported:
        kinds = Counter(manifest["kind"] for manifest in imported.objects)
        counts = ", ".join(f"{count} {kind}{'s' if count > 1 else ''}" for kind, count in kinds.items())
        show(f"{bundle} is valid ({imported.dialect}): {counts}.")
        if names := could_predict_apart(imported):
            listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
            tell(
                f"Tip: submitted code shares a pod with the answers in {listed}. To keep them apart, set "
                "`isolation: SeparatePods` there, or pass --set NAME/isolation=SeparatePods."
            )
