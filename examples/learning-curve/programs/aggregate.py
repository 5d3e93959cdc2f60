"""Average the children's scores: aggregate.py INPUT OUTPUT NUMBER_OF_CHILDREN"""

import json
import sys
from pathlib import Path


def main(folder, output, children):
    results = [json.loads(path.read_text()) for path in Path(folder).glob("res_*/scores.json")]
    # A child that failed has no folder and counts as 0, so crashing on a hard dataset never helps.
    scores = {key: sum(result[key] for result in results) / int(children) for key in ("alc", "accuracy")}
    scores["killed"] = sum(result["killed"] for result in results)
    Path(output, "scores.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
