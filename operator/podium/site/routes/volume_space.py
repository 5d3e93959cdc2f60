"""Tells the operator, which never mounts the volume, how much of it is free."""

import hmac
from typing import Annotated

from fastapi import APIRouter, Header, Request

from podium.api.public import sign
from podium.contract import space
from podium.contract.volume import Area
from podium.site.refusals import not_found
from podium.site.state import SiteState
from podium.store.space import measure

router = APIRouter(include_in_schema=False)


@router.get(space.ROUTE)
def volume_space(request: Request, key: Annotated[str, Header(alias=space.KEY_HEADER)] = "") -> list[int]:
    site: SiteState = request.app.state.site
    is_operator = hmac.compare_digest(key.encode(), sign(site.cache.signing_key, space.ROUTE).encode())
    if not is_operator or not (measured := measure(site.volume / Area.SUBMISSIONS)):
        raise not_found("page")
    return list(measured)
