"""Tests the digests of claims and ConfigMaps."""

import os

from podium.referee import digests


def test_a_claims_digest_follows_its_files_and_is_left_out_if_listing_is_slow(tmp_path, monkeypatch):
    (tmp_path / "part").mkdir()
    (file := tmp_path / "part/a").write_text("1")
    seen = [digests.of_listing(tmp_path)]
    assert digests.of_listing(tmp_path) == seen[0]
    os.utime(file, (1, 1))
    seen.append(digests.of_listing(tmp_path))
    file.rename(tmp_path / "a")
    assert len({*seen, digests.of_listing(tmp_path)}) == 3
    monkeypatch.setattr(digests, "LISTING_SECONDS", -1)
    assert digests.of_listing(tmp_path) is None


def test_a_config_map_has_the_digest_of_a_plain_folder_with_its_files(tmp_path):
    for folder in ("plain", "mounted/..2027_01_01"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "run.sh").write_text("true")
    (tmp_path / "mounted/..data").symlink_to("..2027_01_01")
    (tmp_path / "mounted/run.sh").symlink_to("..data/run.sh")
    assert digests.of_content(tmp_path / "mounted") == digests.of_content(tmp_path / "plain")
