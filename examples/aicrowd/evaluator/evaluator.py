"""Scores a file of capitals."""

import tempfile
from pathlib import Path

import yaml


class AIcrowdEvaluator:
    """The class that AIcrowd calls, once for each submission."""

    def __init__(self, ground_truth_path, **kwargs):
        self.truth = yaml.safe_load(Path(ground_truth_path).read_bytes())

    def _evaluate(self, client_payload, _context=None):
        answers = yaml.safe_load(Path(client_payload["submission_file_path"]).read_bytes())
        if not isinstance(answers, dict):
            raise ValueError("Write one `country: capital` on each line.")
        right = sum(answers.get(country) == capital for country, capital in self.truth.items()) / len(self.truth)
        answered = len(answers.keys() & self.truth.keys()) / len(self.truth)
        with tempfile.NamedTemporaryFile("w", suffix=".svg", delete=False) as image:
            image.write(f'<svg xmlns="http://www.w3.org/2000/svg"><rect width="{right:.0%}" height="20"/></svg>')
        return {"score": right, "score_secondary": answered, "media_image_path": image.name}
