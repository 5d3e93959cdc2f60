"""Registering, and accepting the terms."""

from podium.api import participant
from podium.api.common import stamp
from podium.api.participant import Member, ParticipantSpec, normalised_name
from podium.kube.resources import PARTICIPANTS
from podium.site.context import RequestContext
from podium.site.refusals import Refused
from podium.site.shapes import Account, Registered, Registration


async def register(visit: RequestContext, form: Registration) -> Registered:
    spec, catalogue = visit.competition.spec, visit.catalogue
    if spec.registration == "Closed":
        raise Refused(403, "RegistrationClosed", "Registration is closed. Ask the organiser for a token.")
    visit.site.registrations.spend(visit.address)
    name, contact = " ".join(form.name.split()), " ".join(form.contact.split())
    if not normalised_name(name) or not (name + contact).isprintable():
        raise Refused(422, "InvalidName", "Give a name and a contact in ordinary, visible characters.")
    if visit.has_terms and not form.accept_terms:
        raise Refused(422, "TermsNotAccepted", "Accept the terms to register.")
    # Taking a name with Submissions, or an admin's, would hand over what is theirs.
    taken = (
        catalogue.participant("likeness", normalised_name(name))
        or catalogue.submissions_like(name)
        or normalised_name(name) in map(normalised_name, spec.admins)
    )
    token = participant.new_token()
    wanted = ParticipantSpec(
        competition=catalogue.name,
        name=name,
        contact=contact or None,
        approved=spec.registration == "Open",
        accepted_terms=visit.now.replace(microsecond=0) if visit.has_terms else None,
        members=[Member(name="first", token_hash=participant.token_hash(token))],
    )
    if taken or not await catalogue.create(PARTICIPANTS, participant.manifest(wanted)):
        raise Refused(409, "NameTaken", "That name is taken. Choose another, or sign in with your token.")
    return Registered(name=name, approved=wanted.approved, token=token)


def account(visit: RequestContext) -> Account:
    found = visit.signed_in()
    return Account(
        name=found.shown_name,
        approved=found.spec.approved or visit.is_admin,
        admin=visit.is_admin,
        must_accept_terms=visit.has_terms and not found.spec.accepted_terms and not visit.is_admin,
    )


async def accept_terms(visit: RequestContext) -> Account:
    if (found := account(visit)).must_accept_terms:
        await visit.catalogue.change(PARTICIPANTS, visit.signed_in(), {"acceptedTerms": stamp(visit.now)})
    return found.model_copy(update={"must_accept_terms": False})
