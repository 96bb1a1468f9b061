import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_offensive.errors import InputError
from hf_offensive.tables.formats import ReadOptions
from hf_offensive.tables.labelled import read_labelled
from hf_offensive.tables.reading import open_table

HEADER = ["id", "text", "label"]
ROWS = [["007", "NA", "NOT"], ["2", 'one, two; "three"\nfour', "HOF"], ["3", "null", "NOT"], ["4", "café 😀", "HOF"]]
LAYOUTS = {
    "clean": [HEADER, *ROWS],
    "letter case": [["ID", " Text", "LABEL"], *ROWS[:2], ["3", "null", "not"], ROWS[3]],
    "empty rows": [[], HEADER, ROWS[0], [], ["", "", ""], *ROWS[1:], []],
    "title": [["Comments, exported in May"], [], HEADER, *ROWS],
    "padded title": [["Comment", "", ""], ["Exported:", "May", ""], HEADER, *ROWS],
}


def delimited(rows, separator=",", line_end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(rows)
    return text.getvalue()


def assert_reads_cleanly(path, content):
    for file, data in ((path, content), (path.with_name(f"{path.name}.gz"), gzip.compress(content))):
        file.write_bytes(data)
        table = open_table(file)
        assert [row[:2] for row in table.rows()] == [row[:2] for row in ROWS]
        assert read_labelled(table).classes() == [row[2] for row in ROWS]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.CSV", "\t"), ("a.tsv", "\t")])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_delimited_files_as_people_save_them(tmp_path, layout, name, separator, encoding, line_end):
    assert_reads_cleanly(tmp_path / name, delimited(LAYOUTS[layout], separator, line_end).encode(encoding))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_workbooks_as_people_save_them(tmp_path, layout):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet()
    for row in LAYOUTS[layout]:
        sheet.append(row)
    book.save(content)
    assert_reads_cleanly(tmp_path / "a.xlsx", content.getvalue())


@pytest.mark.parametrize("layout", ["clean", "letter case"])
def test_json_and_parquet(tmp_path, layout):
    header, *rows = LAYOUTS[layout]
    records = [dict(zip(header, row, strict=True)) for row in rows]
    lines = "\r\n\r\n".join(map(json.dumps, records)).encode("utf-8-sig")
    for name, content in (
        ("a.jsonl", lines),
        ("b.json", lines),
        ("c.json", json.dumps(records).encode("utf-8-sig")),
        ("d.json", json.dumps({"title": "May", "data": records}).encode()),
        ("e.parquet", pd.DataFrame(records).to_parquet()),
    ):
        assert_reads_cleanly(tmp_path / name, content)


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", '\ufeffone, "two"\r\n\r\nNA\n', ['one, "two"', "NA"]),
        ("a.csv", 'My export\n\ntext\nhello, world\n""\ntext\n', ["hello, world", "", "text"]),
        ("a.tsv", 'id\ttext\n1\t"Hi" she said\n2\t"open\n', ['"Hi" she said', '"open']),
        ("a.csv", 'id, text\n1, "hello, world"\n2, hi\n', ["hello, world", "hi"]),
        ("a.csv", ",comment\n0,hello\n1,\n", ["hello", ""]),
        ("a.jsonl", '{"id": 1}\n{"text": 5}\n', ["", "5"]),
    ],
)
def test_every_record_is_kept(tmp_path, name, content, texts):
    (tmp_path / name).write_bytes(content.encode())
    assert list(open_table(tmp_path / name).texts()) == texts


@given(
    texts=st.lists(st.text(st.characters(codec="utf-8"), max_size=20), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
)
def test_any_cell_survives(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(delimited([("id", "text"), *enumerate(texts)], separator, "\r\n").encode())
    assert list(open_table(path).texts()) == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"id,remark,author\n1,hi,al\n", "Its columns are id, remark, author"),
        ("a.csv", b"id,body,comment\n1,hi,al\n", "--text-column"),
        ("a.csv", "id,text\n1,café\n".encode("cp1252"), "--encoding"),
        ("a.csv", "id,text\n1,café\n".encode("utf-16"), "--encoding"),
        ("a.csv", b"id,text\n1,fine\n2,hello, world\n", "Line 3"),
        ("a.csv", b'id,text\n1,"open\n2,swallowed\n', "line 2"),
        ("a.csv", b"\n", "empty"),
        ("a.jsonl", b'{"text": "a"}\n{"text\n', "Line 2"),
        ("a.jsonl", b'{"text": {"en": "a"}}\n', "no plain text"),
        ("a.csv.gz", gzip.compress(b"text\nhello\n")[:-9], "cannot be read"),
        ("a.parquet", b"text\nhello\n", "cannot be read"),
        ("a.xlsx", b"text\nhello\n", "cannot be read"),
        ("a.doc", b"text\nhello\n", "no known format"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(open_table(tmp_path / name).texts())


def test_options_name_the_column_and_the_encoding(tmp_path):
    (tmp_path / "a.csv").write_bytes("Export\nid;Remark\n1;café\n".encode("utf-16"))
    assert list(open_table(tmp_path / "a.csv", ReadOptions("remark", "utf-16")).texts()) == ["café"]
