"""Registers participants, and records that they accept the terms."""

from podium.api import participant
from podium.api.common import stamp
from podium.api.participant import Member, ParticipantSpec, normalised_name
from podium.kube.resources import PARTICIPANTS
from podium.site.addresses import client_address
from podium.site.catching_up import note_write
from podium.site.context import RequestContext
from podium.site.principal import has_terms, is_admin_name
from podium.site.refusals import Refused
from podium.site.schemas.accounts import Account, Registered, Registration


async def register(context: RequestContext, form: Registration) -> Registered:
    """Creates a Participant, and returns their token."""
    competition, cache = context.competition, context.cache
    if competition.spec.registration == "Closed":
        raise Refused(403, "RegistrationClosed", "Registration is closed. Ask the organiser for a token.")
    context.site.registrations.spend(client_address(context.request, competition))
    name, contact = " ".join(form.name.split()), " ".join(form.contact.split())
    if not normalised_name(name) or not (name + contact).isprintable():
        raise Refused(422, "InvalidName", "Give a name and a contact in ordinary, visible characters.")
    if has_terms(competition) and not form.accept_terms:
        raise Refused(422, "TermsNotAccepted", "Accept the terms to register.")
    # A name that has Submissions or is an admin's counts as taken, because its new owner would get their access.
    taken = (
        cache.participant_by_name(name) or cache.submissions_by_similar_name(name) or is_admin_name(competition, name)
    )
    token = participant.new_token()
    spec = ParticipantSpec(
        competition=cache.name,
        name=name,
        contact=contact or None,
        approved=competition.spec.registration == "Open",
        accepted_terms=context.now.replace(microsecond=0) if has_terms(competition) else None,
        members=[Member(name="first", token_hash=participant.token_hash(token))],
    )
    if taken or not await cache.create(PARTICIPANTS, participant.manifest(spec)):
        raise Refused(409, "NameTaken", "That name is taken. Choose another, or sign in with your token.")
    return Registered(name=name, approved=spec.approved, token=token)


def account(context: RequestContext) -> Account:
    principal = context.principal
    return Account(
        name=principal.signed_in().shown_name,
        approved=principal.is_approved,
        admin=principal.is_admin,
        must_accept_terms=principal.must_accept_terms,
        disqualified=context.disqualification,
    )


async def accept_terms(context: RequestContext) -> Account:
    if context.principal.must_accept_terms:
        own = context.principal.signed_in()
        await context.cache.patch_spec(PARTICIPANTS, own, {"acceptedTerms": stamp(context.now)})
        note_write(context.cache, context.cookies, PARTICIPANTS, own.name)
    return account(context).model_copy(update={"must_accept_terms": False})
