command: python3 ingest.py
