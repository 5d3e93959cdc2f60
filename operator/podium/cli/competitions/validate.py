"""podium validate"""

from collections import Counter

from podium.bundles.model import Options
from podium.cli.competitions import bundle_options as shared
from podium.cli.terminal import show


@shared.with_options
def validate(bundle: shared.BundleArgument, options: Options) -> None:
    """Check a bundle or Podium manifests with no cluster, and report every problem."""
    with shared.loaded(bundle, options) as imported:
        kinds = Counter(found["kind"] for found in imported.objects)
        counts = ", ".join(f"{count} {kind}{'s' if count > 1 else ''}" for kind, count in kinds.items())
        show(f"{bundle} is valid ({imported.dialect}): {counts}.")
