"""Tests which images a Phase takes, and from whom."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import ValidationError

from podium.api.environments import SubmissionImages
from podium.api.participant import normalised_name
from podium.contract.images import ImageName
from podium.contract.reasons import Failure
from podium.rules import images
from tests.unit.builders import PROGRAM, competition, phase, revision, submission

DIGEST = f"sha256:{'a' * 64}"
OWN = "r.example.org/contest/{participant}/"
IMAGES = {"allowed": [OWN]}


@pytest.mark.parametrize(
    ("text", "complete"),
    [
        ("python", "docker.io/library/python:latest"),
        ("red/model:V1.0", "docker.io/red/model:V1.0"),
        ("index.docker.io/red/model", "docker.io/red/model:latest"),
        (" R.Example.org:5000/a/b_c/d--e:1\n", "r.example.org:5000/a/b_c/d--e:1"),
        (f"localhost/a@{DIGEST}", f"localhost/a@{DIGEST}"),
        (f"[::1]:5000/a:1@{DIGEST}", f"[::1]:5000/a:1@{DIGEST}"),
    ],
)
def test_a_name_is_completed_as_docker_does(text, complete):
    assert str(ImageName.parse(text)) == complete


@pytest.mark.parametrize(
    ("allowed", "name", "reason", "words"),
    [
        (OWN, "r.example.org/contest/red/model:3", None, ""),
        (OWN, f"R.EXAMPLE.ORG/contest/red/a/b@{DIGEST}", None, ""),
        (OWN, "r.example.org/contest/red:3", "ImageNotAllowed", "Push it under r.example.org/contest/red/,"),
        (OWN, "r.example.org/contest/redder/model", "ImageNotAllowed", ""),
        (OWN, "r.example.org/contest/blue/red/model", "ImageNotAllowed", ""),
        (OWN, "r.example.org.evil.example/contest/red/model", "ImageNotAllowed", ""),
        (OWN, "r.example.org:444/contest/red/model", "ImageNotAllowed", ""),
        (OWN, "contest/red/model", "ImageNotAllowed", "docker.io/contest/red/model is not among"),
        (OWN, "r.example.org/contest/red/../blue/model", "InvalidImage", "letters and digits"),
        (OWN, "r.example.org/contest/red/%2e%2e/blue/model", "InvalidImage", ""),
        (OWN, "r.example.org/contest/red/model:1/../../blue", "InvalidImage", ""),
        (OWN, "r.example.org/contest/red//model", "InvalidImage", ""),
        (OWN, "r.example.org/contest/red/model@sha256:../x", "InvalidImage", "64 lower-case"),
        (OWN, "r.example.org/contest/red/Model", "InvalidImage", "lower-case"),
        (OWN, "https://r.example.org/contest/red/model", "InvalidImage", "leave out the part up to ://"),
        (OWN, "docker push r.example.org/contest/red/model", "InvalidImage", "like r.example.org/contest/red/model:1"),
        (OWN, "r.example.org/contest/red/model:", "InvalidImage", "a tag is"),
        ("course/hw-{participant}", "docker.io/course/hw-red:2", None, ""),
        ("course/hw-{participant}", "course/hw-red-2", "ImageNotAllowed", ""),
        ("r.example.org/", "r.example.org/any:1", None, ""),
    ],
)
def test_only_whole_segments_under_a_participants_own_prefix_are_taken(allowed, name, reason, words):
    refusal = images.name_refusal(SubmissionImages(allowed=[allowed]), name, "Red")
    assert (refusal and refusal.reason) == reason
    assert not refusal or words in refusal.message


@pytest.mark.parametrize(
    ("allowed", "words"),
    [
        ("r.example.org", "start with the registry and a slash"),
        ("{participant}.example.org/a/", "start with the registry and a slash"),
        ("r.example.org/{team}/", "only placeholder"),
        ("r.example.org/contest/*", "with no \\*"),
        ("r.example.org/a:1", "leave out the tag"),
        ("https://r.example.org/a/", "leave out the part"),
        ("r.example.org/Contest/", "lower-case"),
    ],
)
def test_an_entry_that_could_match_nothing_is_refused(allowed, words):
    with pytest.raises(ValidationError, match=words):
        SubmissionImages(allowed=[allowed])


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("Team-Red", "team-red"),
        ("Team  Red", r"team\.red"),
        ("Équipe/../blue", r"equipe-blue\.[0-9a-f]{16}"),
        ("红队", r"participant\.[0-9a-f]{16}"),
    ],
)
def test_a_participants_name_becomes_one_path_segment(name, pattern):
    assert re.fullmatch(pattern, images.path_segment(name))


NAMES = st.text("ab -_./É", min_size=1, max_size=5) | st.text(min_size=1, max_size=100)


@given(NAMES, NAMES)
@example("a.b", images.path_segment("a.b").replace(".", " "))
def test_no_two_participants_share_a_segment_and_every_registry_takes_it(first, second):
    assert re.fullmatch(r"[a-z0-9]+([._-][a-z0-9]+)*", images.path_segment(first))
    is_same = images.path_segment(first) == images.path_segment(second)
    assert is_same == (normalised_name(first) == normalised_name(second))


def test_no_image_that_the_organiser_uses_in_any_phase_is_taken():
    scorer = phase("final", scoring=PROGRAM | {"image": "r.example.org/contest/judges/scorer:2"})
    owner = competition(image="r.example.org/contest/judges/base")
    pinned = revision(phase(submissionImages=IMAGES), scorer, of=owner)

    def refusal(repository):
        source = {"image": f"r.example.org/contest/judges/{repository}:1"}
        return images.refusal(pinned, submission(participant="judges", source=source))

    assert [bool(refusal(repository)) for repository in ("scorer", "base", "model")] == [True, True, False]


@pytest.mark.parametrize(
    ("spec", "takes_files"),
    [({}, False), ({"accepts": "Either"}, True), ({"accepts": "Results"}, True), ({"ingestion": PROGRAM}, True)],
)
@pytest.mark.parametrize("as_child", [False, True])
def test_a_file_is_refused_only_where_nothing_but_an_image_can_predict(spec, takes_files, as_child):
    parent = phase(submissionImages=IMAGES, children=[{"phase": "a"}])
    pinned = revision(parent, phase("a", **spec)) if as_child else revision(phase(submissionImages=IMAGES, **spec))
    assert (images.refusal(pinned, submission()) is None) == takes_files


@pytest.mark.parametrize(
    ("parent", "child", "words"),
    [
        ({"isolation": "SeparatePods"}, {"mode": "Concurrent"}, "need Sequential"),
        ({"submissionImages": IMAGES}, {"mode": "Concurrent"}, "need Sequential"),
        ({"isolation": "SeparatePods"}, {"layout": "CodaLab", "ingestion": {"command": ["a", "$hidden"]}}, "withholds"),
        ({}, {"scoringNetwork": "Open"}, "need `isolation: SeparatePods`"),
        ({"submissionRequirements": {}}, {"ingestion": None}, "needs ingestion or submissionProgram"),
        ({"submissionRequirements": {}}, {"submissionProgram": {"image": "other"}}, "has other and runtime"),
    ],
)
def test_a_setting_that_could_not_take_effect_keeps_the_phase_from_being_ready(parent, child, words):
    with pytest.raises(Failure, match=words):
        revision(phase(children=[{"phase": "a"}], **parent), phase("a", **{"ingestion": PROGRAM} | child))
