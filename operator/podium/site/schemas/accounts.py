"""Defines a registration, and the view of an account."""

from typing import Annotated

from pydantic import Field

from podium.api.common import Model


class Account(Model):
    """Describes the participant who is signed in."""

    name: str
    approved: bool
    admin: bool
    must_accept_terms: bool
    disqualified: str | None
    """Why your entries are on no leaderboard."""


class Registration(Model):
    """Holds what a new participant gives to register."""

    name: Annotated[str, Field(min_length=1, max_length=100)]
    """As the leaderboard will show it."""
    contact: Annotated[str, Field(max_length=200)] = ""
    accept_terms: bool = False


class Registered(Model):
    """Confirms a registration, and gives the new token."""

    name: str
    approved: bool
    token: str
    """Shown only in answer to this request, and to a repeat of it."""
