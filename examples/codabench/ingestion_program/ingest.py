"""Runs the submitted model on each text, and saves its counts."""

import importlib
import json
import sys
from pathlib import Path

sys.path.insert(0, "/app/ingested_program")
model = importlib.import_module("model")
texts = Path("/app/input_data/texts.txt").read_text().splitlines()
Path("/app/output/counts.json").write_text(json.dumps([model.count(text) for text in texts]))
