"""Tells the operator, which never mounts the volume, what it needs to know of it."""

import hmac
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request

from podium.api.public import sign
from podium.contract import site_routes
from podium.contract.volume import Area
from podium.site import uploading
from podium.site.refusals import not_found
from podium.site.state import SiteState
from podium.store.space import measure


async def _site(request: Request, key: Annotated[str, Header(alias=site_routes.KEY_HEADER)] = "") -> SiteState:
    site: SiteState = request.app.state.site
    if not hmac.compare_digest(key.encode(), sign(site.cache.signing_key, request.url.path).encode()):
        raise not_found("page")
    return site


Site = Annotated[SiteState, Depends(_site)]
router = APIRouter(include_in_schema=False)


@router.get(site_routes.SPACE)
def volume_space(site: Site) -> list[int]:
    if not (measured := measure(site.volume / Area.SUBMISSIONS)):
        raise not_found("page")
    return list(measured)


@router.get(site_routes.ARRIVING)
def arriving_uploads(site: Site) -> dict[str, datetime]:
    return uploading.arriving(site.volume, datetime.now(UTC))
