"""podium import"""

import sys
from typing import Annotated

import typer

from podium.bundles.model import Options
from podium.cli import bundle_options as shared
from podium.cli.terminal import tell


def import_bundle(
    bundle: shared.BundleArgument,
    from_url: Annotated[
        str | None, typer.Option(help="Where this same bundle is hosted. Sources then point into it.")
    ] = None,
    name: shared.NameOption = None,
    image: shared.ImageOption = None,
    gpus: shared.GpusOption = None,
    shift_dates: shared.ShiftDatesOption = False,
    settings: shared.SetOption = None,
    ground_truth: shared.GroundTruthOption = None,
    ignore_pins: shared.IgnorePinsOption = False,
    no_requirements: shared.NoRequirementsOption = False,
    site: shared.SiteOption = False,
) -> None:
    """Print a bundle as Podium manifests."""
    import yaml

    options = Options(
        name, image, gpus, shift_dates, settings or (), ground_truth, ignore_pins, no_requirements, from_url, site
    )
    with shared.loaded(bundle, options) as imported:
        text = yaml.safe_dump_all(imported.objects, sort_keys=False, allow_unicode=True, width=120)
        sys.stdout.buffer.write(text.encode())  # kubectl reads UTF-8, whatever the locale
        if imported.uploads:
            names = ", ".join(dict.fromkeys(upload.filename for upload in imported.uploads.values()))
            advice = "" if from_url else ", or host the bundle and pass --from-url"
            tell(f"These manifests need uploads ({names}). Use `podium apply`{advice}.")
