"""Implements `podium import`, which prints a bundle as Podium manifests."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from podium.bundles.model import Options
from podium.cli.competitions import bundle_options
from podium.cli.terminal import tell


@bundle_options.with_options
def import_bundle(
    bundle: bundle_options.BundleArgument,
    options: Options,
    from_url: Annotated[
        str | None, typer.Option(help="Where this same bundle is hosted. Sources then point into it.")
    ] = None,
    site: bundle_options.SiteOption = False,
) -> None:
    """Print a bundle as Podium manifests."""
    import yaml

    with bundle_options.loaded(bundle, replace(options, from_url=from_url, site=site)) as imported:
        text = yaml.safe_dump_all(imported.objects, sort_keys=False, allow_unicode=True, width=120)
        sys.stdout.buffer.write(text.encode())  # kubectl reads UTF-8, whatever the locale
        if imported.uploads:
            names = ", ".join(dict.fromkeys(upload.filename for upload in imported.uploads.values()))
            advice = "" if from_url else ", or host the bundle and pass --from-url"
            tell(f"These manifests need uploads ({names}). Use `podium apply`{advice}.")
