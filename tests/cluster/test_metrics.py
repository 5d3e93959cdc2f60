"""Checks metrics and invalid.txt in real pods, as a participant sees them on the site."""

import gzip

from tests.cluster.scenario import RUN_SUBMISSION, sh
from tests.cluster.site import Site

SOLUTION = {"files": {"solution.csv": "id,y,Usage\n01,70001,Public\n02,70002,Public\n03,912345678,Private\n"}}
METRIC_FILE = """
class ParticipantVisibleError(Exception):
    pass

def score(solution, submission, row_id_column_name):
    print(solution)
    if (submission.y < 0).any():
        raise ParticipantVisibleError("Predictions must not be negative.")
    return (solution.y - submission.y).abs().max()
"""


def test_metrics_score_files_and_code_and_a_wrong_file_is_free(scenario):
    scenario.competition(site={})
    one_try = {"total": 1, "countFailed": True}
    metric = {"file": "metric.py", "order": "Ascending", "usage": "Usage"}
    kaggle = {"metric": metric, "source": {"files": {"metric.py": METRIC_FILE}}}
    scenario.phase("file", scoring=kaggle, referenceData=SOLUTION, quota=one_try)
    scenario.phase("code", scoring={"metric": {"name": "mae"}}, ingestion=RUN_SUBMISSION, referenceData=SOLUTION)
    blaming = sh("echo score: 31337 >$output/scores.txt; cp $input/res/answer $output/invalid.txt; exit 3")
    scenario.phase("blind", scoring=blaming, quota=one_try, feedback={"scores": "Never"})
    code = scenario.submit(
        phase="code",
        participant="team-blue",
        script=r"printf 'y,id\n0,03\n70000,02\n70000,01\n' >$PODIUM_OUTPUT/predictions.csv",
    )
    red = Site(scenario).enrol("team-red")

    refused = red.submit("file", "id,y\n01,1\n02,1\n03,-1\n", "mine.csv")
    blamed = red.submit("blind", "Row 3 is <b>wrong</b>.\nMend it.")
    for name, phase, text in (
        (refused, "file", "Predictions must not be negative."),
        (blamed, "blind", "Row 3 is <b>wrong</b>.\nMend it."),
    ):
        assert scenario.failure(name, "InvalidSubmission") == red.sees(name, "Failed")["message"] == text
        assert red.read(f"/phases/{phase}")["quota"]["total"] == 1

    saved_by_excel = gzip.compress("\ufeffID;Y\r\n03;0,0\r\n02;70000,5\r\n01;70001\r\n".encode())
    scored = red.submit("file", saved_by_excel, "mine.csv.gz")
    assert scenario.scores(scored) == {"score": 1.5, "private_score": 912345678}
    assert red.sees(scored, "Succeeded")["scores"] == {"score": 1.5}
    assert red.upload("file").status_code == 429
    assert "912345678" not in red.everything("file", refused, scored)
    assert "score: 31337" not in red.everything("blind", blamed)
    assert scenario.scores(code) == {"mae": 1.5, "private_mae": 912345678}
