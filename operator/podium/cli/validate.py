"""podium validate"""

from collections import Counter

from podium.bundles.model import Options
from podium.cli import bundle_options as shared
from podium.cli.terminal import show


def validate(
    bundle: shared.BundleArgument,
    name: shared.NameOption = None,
    image: shared.ImageOption = None,
    gpus: shared.GpusOption = None,
    shift_dates: shared.ShiftDatesOption = False,
    settings: shared.SetOption = None,
    ground_truth: shared.GroundTruthOption = None,
    ignore_pins: shared.IgnorePinsOption = False,
    no_requirements: shared.NoRequirementsOption = False,
) -> None:
    """Check a bundle or Podium manifests with no cluster, and report every problem."""
    options = Options(name, image, gpus, shift_dates, settings or (), ground_truth, ignore_pins, no_requirements)
    with shared.loaded(bundle, options) as imported:
        kinds = Counter(found["kind"] for found in imported.objects)
        counts = ", ".join(f"{count} {kind}{'s' if count > 1 else ''}" for kind, count in kinds.items())
        show(f"{bundle} is valid ({imported.dialect}): {counts}.")
