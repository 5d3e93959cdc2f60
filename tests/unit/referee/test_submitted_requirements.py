"""Tests how a submission's requirements.txt is read, and how files that were not used are found."""

import pytest

from podium.contract.reasons import Failure
from podium.referee import submitted_requirements, unused_files
from podium.referee.submission import Content

CLEAN = ["numpy<3,>=2", "scikit-learn==1.5"]
HASH = f"--hash=sha256:{'a' * 64}"


@pytest.mark.parametrize(
    "data",
    [
        b"numpy>=2,<3\nscikit-learn==1.5",
        b"\xef\xbb\xbf# mine\r\n\r\n  Scikit_Learn == 1.5  # pinned\r\nNumPy <3, \\\r\n >=2\r\nnumpy>=2,<3\r\n",
        "numpy>=2,<3\r\nscikit-learn==1.5\r\n".encode("utf-16"),
    ],
)
def test_files_that_mean_the_same_are_equal(data):
    assert submitted_requirements.parse(data) == CLEAN


@pytest.mark.parametrize("line", ["tool[a,b]==1", 'tool; python_version < "4"', f"tool==1 {HASH}"])
def test_extras_markers_and_hashes_are_kept(line):
    assert submitted_requirements.parse(line.encode()) == [line]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--extra-index-url https://example.org/simple", "has an option"),
        ("-r /podium-sources/other.txt", "has an option"),
        ("-e .", "has an option"),
        ("tool --no-binary :all:", "is not a package"),
        ('tool; os_name != " --index-url x"', "is not a package"),
        ('tool; os_name == "${https_proxy}"', "is not a package"),
        ("git+https://example.org/tool.git", "a file or a URL"),
        ("tool @ file:///build/tool", "a file or a URL"),
        ("tool-1.0.tar.gz", "a file or a URL"),
        ("./tool", "is not a package"),
        ("numpy=1.26=py311", "such as scipy or scipy==1.14.1"),
        ("pip install numpy", "is not a package"),
    ],
)
def test_only_a_name_on_the_index_passes_and_a_refusal_quotes_its_line(line, words):
    with pytest.raises(Failure, match=words) as refused:
        submitted_requirements.parse(f"numpy\n{line}\n".encode())
    assert refused.value.message.splitlines()[1] == line


@pytest.mark.parametrize(
    ("text", "words"),
    [(b"caf\xe9", "Save it as UTF-8"), (b"a\n" * 1001, "over 1,000 lines"), (b"#" * (2 << 20), "over 1 MiB")],
)
def test_a_file_past_a_limit_is_refused(tmp_path, text, words):
    (tmp_path / "requirements.txt").write_bytes(text)
    with pytest.raises(Failure, match=words):
        submitted_requirements.read(tmp_path, "projected", needs_metadata=False)


@pytest.mark.parametrize(
    ("files", "needs_metadata", "expected"),
    [
        (["Requirements.TXT"], False, ["tool"]),
        (["mine/code/requirements.txt", "mine/code/metadata"], True, ["tool"]),
        (["requirements.txt", "answer.csv"], True, []),
        (["vendored/requirements.txt", "run.py"], False, []),
    ],
)
def test_the_file_is_found_at_the_top_of_code(write, files, needs_metadata, expected):
    upload = write("upload/content", dict.fromkeys(files, "tool")).parent
    assert submitted_requirements.read(upload, "upload", needs_metadata) == expected


@pytest.mark.parametrize(
    ("files", "was_installed", "expected"),
    [
        ({"run.py": ""}, False, []),
        ({"docker/gpu.dockerfile": "", "Requirements.txt": "a"}, False, ["Dockerfile", "requirements.txt"]),
        ({"Dockerfile.gpu": "", "requirements.txt": "a"}, True, ["Dockerfile"]),
        ({"requirements.txt": "# none"}, False, []),
        ({"src/requirements.txt": "a", "run.py": ""}, False, ["requirements.txt in a subfolder"]),
        (
            {"metadata": "command: a\nImage: red/model", "environment.yaml": ""},
            False,
            ["`image:` key", "environment.yml"],
        ),
        ({"metadata": "image: [", ".git/Dockerfile": ""}, False, []),
    ],
)
def test_what_would_have_set_up_an_environment_is_named(write, files, was_installed, expected):
    assert unused_files.find(Content(write("entry", files)), was_installed) == expected


@pytest.mark.parametrize(
    ("files", "is_named"),
    [({"model.PY": ""}, True), ({"model.py": "", "metadata": "command: x"}, False), ({"answers.csv": ""}, False)],
)
def test_code_that_was_taken_for_results_is_named(write, files, is_named):
    content = Content(write("entry", files))
    assert unused_files.find(content, False, needs_metadata=True) == ["code without a `metadata` file"] * is_named
    assert unused_files.find(content, False) == []
