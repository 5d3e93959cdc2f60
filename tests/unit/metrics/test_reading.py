"""Checks that files score the same however they were saved, and that a wrong one gets a message with the cause."""

import bz2
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from podium.metrics.faults import FileFault, SolutionError
from podium.metrics.inspection import describe

SOLUTION = "id,sale price,Usage\n007,1.5,Public\n7,2.25,Private\nNA,1000.125,Public\n010,-3.5,Private\nx,9.5,Ignored\n"
CLEAN = "id,sale price\n007,1.0\n7,2.0\nNA,1000.0\n010,-1.5\nx,0.5\n"
EXPECTED = [0.3125, 1.125]


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def frame(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str}, keep_default_na=False)


def each_line(text, change):
    return "".join(f"{change(line)}\n" for line in text.splitlines())


def header(text, change):
    first, _, rest = text.partition("\n")
    return f"{change(first)}\n{rest}"


def european(text):
    return text.replace(",", ";").replace(".", ",")


def r_table(text):
    return frame(text).rename(index=lambda row: str(row + 1)).to_csv(quoting=2, index_label=False)


XLSX = zipped({"[Content_Types].xml": "", "xl/workbook.xml": "", "xl/worksheets/sheet1.xml": ""})
FORMS = {
    "rows reversed": lambda text: frame(text)[::-1].to_csv(index=False),
    "columns reversed": lambda text: frame(text).iloc[:, ::-1].to_csv(index=False),
    "BOM": lambda text: f"\ufeff{text}",
    "BOM and quotes": lambda text: "\ufeff" + frame(text).to_csv(index=False, quoting=1),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "CRCRLF": lambda text: text.replace("\n", "\r\r\n"),
    "no last newline": str.rstrip,
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": european,
    "quoted decimal commas": lambda text: frame(text).to_csv(index=False, decimal=","),
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs and decimal commas": lambda text: european(text).replace(";", "\t"),
    "sep line": lambda text: f"sep=;\r\n{european(text)}",
    "upper case": lambda text: header(text, str.upper),
    "spaces in the header": lambda text: header(text, lambda line: f" {line.replace(',', ' , ')}\xa0"),
    "no spaces in the header": lambda text: header(text, lambda line: line.title().replace(" ", "")),
    "spaces in rows": lambda text: text.replace(",", ", "),
    "NumPy's header": lambda text: f"# {text}",
    "pandas' index": lambda text: frame(text).to_csv(),
    "two indexes": lambda text: frame(frame(text).to_csv()).to_csv(),
    "reset_index": lambda text: frame(text).reset_index().to_csv(index=False),
    "write.csv": lambda text: frame(text).to_csv(quoting=2),
    "write.table": r_table,
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n") + "  \n",
    "empty columns": lambda text: each_line(text, lambda line: f",{line},,"),
    "a last separator in rows": lambda text: header(each_line(text, lambda line: f"{line},"), lambda line: line[:-1]),
    "rows of separators": lambda text: f",,\n{text},\n,,,,\n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "zip": lambda text: zipped({"final (2).CSV": text}),
    "zip from a Mac": lambda text: zipped({"a/": "", "a/x.csv": text, "__MACOSX/a/._x.csv": "\0", "a/.DS_Store": ""}),
    "zip with other files": lambda text: zipped({"x.csv": text, "train.py": "", "notes.xlsx": XLSX}),
    "zip in a zip": lambda text: zipped({"x.zip": zipped({"x.csv.gz": gzip.compress(text.encode())})}),
    "all at once": lambda text: gzip.compress(
        ("\ufeff\n" + european(header(frame(text)[::-1].to_csv(), str.upper)) + ";;\n").replace("\n", "\r\n").encode()
    ),
}


@pytest.mark.parametrize("more_rows", [0, 30])  # the first rows decide how pandas reads a column
@pytest.mark.parametrize("form", FORMS)
def test_a_file_scores_the_same_however_it_was_saved(score, form, more_rows):
    solution = SOLUTION + "".join(f"0{row}0000,0.0,Ignored\n" for row in range(more_rows))
    clean = CLEAN + "".join(f"0{row}0000,0.0\n" for row in range(more_rows))
    assert score(solution, FORMS[form](clean), "mae") == EXPECTED
    assert score(FORMS[form](solution), clean, "mae") == EXPECTED


@pytest.mark.parametrize("save", [str, european])
@pytest.mark.parametrize(
    ("cell", "message"), [("", "empty values: line 42"), ("nan", "'nan' on line 42"), ("1.234.5", "not numbers")]
)
def test_a_fault_below_the_first_rows_is_found(score, save, cell, message):
    rows = "id,y\n" + "".join(f"{row:03},0.5\n" for row in range(40))
    with pytest.raises(FileFault, match=message):
        score(f"{rows}040,1\n", save(f"{rows}040,{cell}\n"), "mae")


def test_of_several_files_the_one_with_the_usual_name_is_read(score):
    assert score(SOLUTION, zipped({"sample_submission.csv": "", "out/Submission.csv": CLEAN}), "mae") == EXPECTED


def test_the_solution_is_a_perfect_submission(score):
    assert score(SOLUTION, SOLUTION, "mae") == [0, 0]


def test_a_long_file_with_blank_lines_is_read_whole(score):
    rows = "".join(f"{row},1\n\n" for row in range(150_000))  # pandas reads it in several chunks
    assert score(f"id,y\n{rows}", f"id,y\n{rows}".replace(",1", ",3"), "mae") == [2]


@pytest.mark.parametrize(
    ("submitted", "message"),
    [
        (CLEAN.replace("x,0.5\n", "").replace("7,2.0\n", ""), "Some ids are missing: '7', 'x'."),
        (CLEAN + "z,1\n", "not in the test set: 'z' on line 7."),
        (CLEAN + "\n7,1\n", "Some ids are repeated: '7' on line 8."),
        (CLEAN.replace("x,", "7,"), "Some ids are repeated: '7' on line 6."),
        (CLEAN.replace("010", "10"), "'10' on line 5; and these are missing: '010'. Ids must be .* Excel or pandas"),
        (CLEAN.replace("\n7,", "\n7.0,"), "'7.0' on line 3.* Excel or pandas"),
        (CLEAN.replace("x,", "X,"), "letter case"),
        (CLEAN.replace("NA", ""), "Some rows have no id: line 4."),
        (CLEAN + CLEAN, "repeated: '007' on line 8"),
        (CLEAN.replace("sale price", "y"), "header is wrong: it has 'id', 'y', and lacks 'sale price'."),
        (CLEAN.partition("\n")[2], "header is wrong: it has '007', '1.0'"),
        (CLEAN[2:], "unnamed first column"),
        ("My predictions\n" + CLEAN, "more values than the header|header is wrong"),
        (each_line(CLEAN, lambda line: f'"{line}"'), "no quotes around the whole line"),
        (each_line(CLEAN, lambda line: f"{line},a"), "columns that do not belong: 'a'."),
        (each_line(CLEAN, lambda line: f"{line},ID"), "columns that do not belong: 'ID'."),
        (each_line(CLEAN, lambda line: f"{line},id"), "names a column twice: 'id'."),
        (CLEAN.replace(".", ","), "more values than the header: '0' on line 2.* decimal commas"),
        (CLEAN + "\n" * 30 + "z,1,2,3,4\n", "more values than the header: line 37."),
        (CLEAN.replace("2.0", '"2.0'), "never closed: line 3."),
        (CLEAN.replace("2.0", ""), "empty values: line 3."),
        (CLEAN.replace(",2.0", ""), "empty values: line 3."),
        *(
            (CLEAN.replace("2.0", cell), "not numbers: .* on line 3.")
            for cell in ("two", "nan", "NA", "5%", "1_0", "[2]")
        ),
        *((CLEAN.replace("2.0", cell), "infinite or beyond") for cell in ("inf", "-Infinity", "1e200")),
        (CLEAN.replace("1000.0", '"1,000.0"'), "'1,000.0' on line 4. Write numbers without thousands"),
        (CLEAN.replace("1000.0", '"1,000"'), "mixes commas and points in numbers: '1,000' on line 4."),
        ('id,sale price\n007,1\n7,2\nNA,"1,000"\n010,1\nx,0\n', "decimals or thousands: '1,000' on line 4."),
        ("id;sale price\n007;1\n7;2\nNA;1.000\n010;1\nx;0\n", "decimals or thousands: '1.000' on line 4."),
        ("", "The file is empty."),
        ("\n , \n", "The file is empty."),
        ("id,sale price\n", "no rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (CLEAN.replace("x", "é").encode("latin-1"), "not UTF-8 text: see line 6."),
        (XLSX, "spreadsheet"),
        (zipped({"a.xlsx": XLSX}), "spreadsheet"),
        (zipped({"mimetype": "", "META-INF/manifest.xml": ""}), "spreadsheet"),
        (zipped({"Index/Document.iwa": "", "preview.jpg": ""}), "spreadsheet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "spreadsheet"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "several CSV files: 'a.csv', 'b.csv'."),
        (zipped({"a.py": "", "b.py": ""}), "no CSV file among the files: 'a.py', 'b.py'."),
        (zipped({}), "There is no CSV file."),
        (zipped({"a.csv": CLEAN})[:-9], "damaged"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        (gzip.compress(b"0" * (1 << 20), mtime=0) * 5000, "far too large"),
        (CLEAN + "\n" * 2_000_000, "far too large"),
        ("," * 10_000 + CLEAN + "\n" * 100_000, "far too large"),
        ("0.5," * 100_000, "over 20,000 values"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_wrong_file_gets_one_line_with_the_cause_and_the_rows(score, submitted, message):
    with pytest.raises(FileFault, match=message) as raised:
        score(SOLUTION, submitted, "mae")
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "truth", "cell", "message"),
    [
        ("log_loss", "01", "1.2", "probabilities outside 0 to 1: '1.2' on line 2, '1.2' on line 3."),
        ("accuracy", "01", "0.7", "classes, not probabilities"),
        ("accuracy", "01", "yes", "not numbers"),
        ("accuracy", "abcabc", "1", "no class names"),
        ("accuracy", "ab", "NA", "missing values"),
        ("f1", "01", "2", "values other than '0', '1'"),
        ("quadratic_kappa", "12", "1.5", "not whole"),
        ("pearson", "12", "3", "the same value in every row"),
        ("rmse", "12345678", "?", "on line 6 and 3 more."),
    ],
)
def test_values_that_the_metric_cannot_take_are_refused(score, name, truth, cell, message):
    solution, predictions = (
        "id,y\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells))
        for cells in (truth, [cell] * len(truth))
    )
    with pytest.raises(FileFault, match=message):
        score(solution, predictions, name)


@pytest.mark.parametrize("name", ["log_loss", "accuracy", "f1", "quadratic_kappa", "rmse", "pearson"])
def test_what_a_participant_is_told_depends_on_neither_answers_nor_usage_nor_their_order(score, name):
    def outcome(seed, rows):
        random = np.random.default_rng(seed)
        kinds = np.repeat(["Public", "Private", "Ignored"], 4)
        solution = pd.DataFrame({"id": random.permutation(12), "y": [0, 1] * 6, "Usage": kinds}).to_csv(index=False)
        try:
            return np.isfinite(score(solution, "id,y\n" + "".join(rows), name)).tolist()
        except FileFault as fault:
            return str(fault)

    for cell in ("1", "7", "", "x", "1e99"):
        assert (
            len({str(outcome(seed, [f"0,{cell}\n", *(f"{row},0\n" for row in range(1, 12))])) for seed in range(6)})
            == 1
        )
    assert {outcome(seed, ["3,1\n"]) for seed in range(3)} == {
        "Some ids are missing: '0', '1', '2', '4', '5' and 6 more. Give each id of the test set a row."
    }


PIECES = [
    "id",
    "y",
    "Usage",
    "Public",
    "1",
    "0",
    "2",
    ".",
    ",",
    ";",
    "\t",
    '"',
    "\n",
    "\r",
    " ",
    "\xa0",
    "sep=",
    "é",
    "#",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.sampled_from(["", "id,y\n", "id;y\n1;"]),
    st.lists(st.sampled_from(PIECES), max_size=14),
    st.sampled_from(["rmse", "accuracy"]),
)
def test_any_text_is_scored_or_refused(score, put, start, pieces, name):
    text = start + "".join(pieces)
    try:
        assert np.isfinite(score("id,y\n1,1\n", text, name)).all()
    except FileFault as fault:
        assert "\n" not in str(fault)
    try:
        assert describe(put("other.csv", text), {"name": name}).public
    except SolutionError as error:
        assert error.faults
