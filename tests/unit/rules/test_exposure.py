"""Tests that specs are refused if submitted code or the site could read the answers."""

import pytest

from podium.api.phase import Evaluation
from podium.api.sources import Source
from podium.contract.reasons import Failure
from podium.rules.exposure import holds_secrets
from podium.rules.readiness import resolve
from tests.unit.builders import NOW, PROGRAM, after, competition, phase

UPLOAD, OTHER = "a" * 64, "b" * 64
URL = "https://data.example/all.zip"


@pytest.mark.parametrize(
    ("served", "answers", "refused"),
    [
        ({"files": {"truth": "1"}}, {"files": {"truth": "1"}}, True),
        ({"files": {"readme": "1"}}, {"files": {"truth": "1"}}, False),
        ({"upload": UPLOAD}, {"upload": UPLOAD}, True),
        ({"upload": UPLOAD, "filename": "kit.zip"}, {"upload": UPLOAD}, True),
        ({"upload": UPLOAD, "path": "answers"}, {"upload": UPLOAD, "path": "answers"}, True),
        ({"upload": UPLOAD}, {"upload": UPLOAD, "path": "answers"}, True),
        ({"upload": UPLOAD, "path": "kit"}, {"upload": UPLOAD, "path": "answers"}, False),
        ({"upload": OTHER}, {"upload": UPLOAD}, False),
        ({"url": URL}, {"url": URL}, True),
        ({"url": URL}, {"files": {"truth": "1"}}, False),
        ({"secret": {"name": "truth"}}, {"secret": {"name": "truth"}}, True),
        ({"configMap": {"name": "pages"}}, {"secret": {"name": "truth"}}, False),
        ({"claim": {"name": "data"}}, {"claim": {"name": "data", "path": "answers"}}, True),
        ({"claim": {"name": "own"}}, {"files": {"truth": "1"}}, True),
    ],
)
def test_the_site_refuses_a_source_that_holds_the_answers(served, answers, refused):
    phase = Evaluation.model_validate({"referenceData": answers})
    assert holds_secrets(Source.model_validate(served), [phase], "own") is refused


def s3(key, **fields):
    return {"url": f"s3://b/{key}", **fields}


@pytest.mark.parametrize(
    ("given", "answers", "refused"),
    [
        (s3("data/"), s3("data/truth/"), True),
        (s3("data/"), s3("data/truth.zip", path="x"), True),
        ({"url": "s3://b"}, s3("truth/"), True),
        (s3("", path="data"), s3("data/truth/"), True),
        (s3("data/"), s3("", path="./data//truth"), True),
        ({"url": "gs://b/data/"}, {"url": "gs://b/data/truth/"}, True),
        (s3("data/"), s3("data-truth/"), False),
        (s3("data/", path="test"), s3("data/truth/"), False),
        (s3("data/"), {"url": "s3://c/data/truth/"}, False),
        ({"url": URL}, {"url": "HTTP://me:pw@DATA.example/%61ll.zip#x", "path": "truth"}, True),
        ({"url": "https://data.example/all"}, {"url": "https://data.example/all/truth.zip"}, False),
        ({"url": f"{URL}?id=1"}, {"url": f"{URL}?id=2"}, False),
        ({"url": URL, "sha256": UPLOAD}, {"upload": UPLOAD, "path": "truth"}, True),
        ({"upload": UPLOAD, "path": "data"}, {"upload": UPLOAD, "path": "data\\truth"}, True),
        ({"files": {"x": "2", "ref/truth": "1"}}, {"files": {"truth": "1"}}, True),
        ({"files": {"truth": "?"}}, {"files": {"truth": "1"}}, False),
    ],
)
def test_answers_inside_the_input_are_refused_for_runs_and_for_the_site(given, answers, refused):
    child = phase("a", ingestion=PROGRAM, inputData=given)
    parent = phase(children=[{"phase": "a"}], referenceData=answers)
    assert is_refused(phase(ingestion=PROGRAM, inputData=given, referenceData=answers)) is refused
    assert is_refused(phase(ingestion=PROGRAM | {"source": given}, referenceData=answers)) is refused
    assert is_refused(parent, child) is refused
    assert holds_secrets(Source.model_validate(given), [parent.spec], "own") is refused


def is_refused(*phases):
    owner = competition()
    try:
        resolve(phases[0], owner, {member.name: member for member in phases}, "runtime", owner.status.volume)
    except Failure as failure:
        assert "submitted code could read the answers" in failure.message
        return True
    return False


def test_one_file_may_be_input_and_reference_only_within_one_phase():
    both = {"ingestion": PROGRAM, "inputData": {"url": URL}, "referenceData": {"url": URL}}
    assert not is_refused(phase(**both), phase("final", **both))
    child = phase("a", ingestion=PROGRAM, inputData={"url": URL})
    assert is_refused(phase(children=[{"phase": "a"}], referenceData={"url": URL}), child)


@pytest.mark.parametrize(("other_ends", "refused"), [(None, True), (after(1), True), (NOW, False)])
def test_another_phases_answers_may_be_input_only_once_it_has_ended(other_ends, refused):
    training = phase(startTime=NOW, ingestion=PROGRAM, inputData=s3("data/"))
    assert is_refused(training, phase("other", endTime=other_ends, referenceData=s3("data/truth/"))) is refused
