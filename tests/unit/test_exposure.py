import pytest

from podium.api.phase import Evaluation
from podium.api.sources import Source
from podium.rules.exposure import holds_secrets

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
