"""Splits a long list into pages."""

from typing import Annotated

from fastapi import Query

ROWS_PER_PAGE = 100
PageNumber = Annotated[int, Query(alias="page", ge=1, le=1_000_000)]
