import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_offensive.errors import InputError
from hf_offensive.tables import json_records
from hf_offensive.tables.formats import ReadOptions, zstd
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
    for ending, data in (("", content), (".gz", gzip.compress(content)), (".zst", zstd.compress(content))):
        file = path.with_name(path.name + ending)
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
        ("a.csv", 'text\n"one, two"\nthree; four,\n', ["one, two", "three; four,"]),
        ("a.csv", "sep=;\nid;text\n1;comment\n", ["comment"]),
        ("a.csv", 'id,text\n1,"dear Al,\nwell, no"\n', ["dear Al,\nwell, no"]),
        ("a.csv", 'text,label\n"one, two\nthree, four",NOT\n', ["one, two\nthree, four"]),
        ("a.tsv", "id\ttext\n" + "1\tplain\n" * 500 + '2\t"Late" quote\n', ["plain"] * 500 + ['"Late" quote']),
        ("a.tsv", 'id\ttext\n1\t"whole"\n2\tsay "hi"\n', ['"whole"', 'say "hi"']),
        ("a.tsv", 'id\ttext\n1\t"say ""hi"""\n2\t"two\nlines"\n', ['say "hi"', "two\nlines"]),
        ("a.txt", "id\ttext\n1\thello\n", ["hello"]),
        (
            "a.txt",
            "text\n\tindented\nleft\tright\nplain\nplain\n",
            ["text", "\tindented", "left\tright", "plain", "plain"],
        ),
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
    assert list(open_table(path, ReadOptions(quoting="csv")).texts()) == texts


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
        ("a.jsonl", b'{"text": {"en": "a"}}\n', "text.en"),
        ("a.csv.gz", gzip.compress(b"text\nhello\n")[:-9], "cannot be read"),
        ("a.parquet", b"text\nhello\n", "cannot be read"),
        ("a.xlsx", b"text\nhello\n", "cannot be read"),
        ("a.csv", b"key,kind,remark\nk1,post,go away\nk2,reply,hi\n", "Its columns are key, kind, remark"),
        ("a.csv", b"k1,post,go away\nk2,post,hi\n", "reads like a record"),
        ("a.csv", b"17,tweet,go away\n18,reply,hi\n", "reads like a record"),
        ("a.csv", b"key,remark\nk1,post,go away\nk2,reply,hi\n", "reads like a record"),
        ("a.csv", b"text\nmy,comment\nyour,turn\n", "--header-line"),
        ("a.jsonl", b'{"text": "rude", "text": "kind"}\n', '"text" twice'),
        ("a.jsonl", b'{"text": "a", "b": ' + b"[" * 100 + b"]" * 100 + b"}", "limit of 100 levels"),
        ("a.json", b"[" * 50_000 + b"]" * 50_000, "limit of 100 levels"),
        ("a.json", b'{"text": ["one", "two"], "label": [0, 1]}', "no plain text"),
        ("a.jsonl", b'{"said": "rude", "reply_to": {"text": "kind"}}', "said, reply_to.text"),
        ("a.json", b'{"said": "rude", "attachments": [{"text": "a photo"}]}', "--records"),
        ("a.txt", "hello\n".encode("utf-16-le"), "--encoding"),
        ("a.zst", zstd.compress(b'{"body": "hi"}\n' * 9)[:-4], "cannot be read"),
        ("a.zst", b"plain", "cannot be read"),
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


STRAY = 'id,text,label\n1,"it starts,NOT\n2,go away,HOF\n3,it ends",NOT\n'
UNQUOTED = ['"it starts', "go away", 'it ends"']


@pytest.mark.parametrize(
    ("name", "content", "options", "texts"),
    [
        ("a.csv", STRAY, {"quoting": "none"}, UNQUOTED),
        ("a.tsv", STRAY.replace(",", "\t"), {"quoting": "none"}, UNQUOTED),
        ("a.csv", STRAY, {"quoting": "csv"}, ["it starts,NOT\n2,go away,HOF\n3,it ends"]),
        ("a.csv", 'id,text\n1,"Hi" she said\n', {"quoting": "none"}, ['"Hi" she said']),
        ("a.csv", "id,text,note\n1,hello\n2,bye,x\n", {"pad_rows": True}, ["hello", "bye"]),
        ("a.csv", "Exported,in May\nid,text\n1,hello\n", {"header_line": 2}, ["hello"]),
        ("a.csv", "key,kind,remark\nk1,post,go away\n", {"text_column": "remark"}, ["go away"]),
        ("a.txt", "id\tremark\n1\thello\n", {"text_column": "remark"}, ["hello"]),
        ("a.txt", "al\thello\nbo\tbye\n", {"separator": "none"}, ["al\thello", "bo\tbye"]),
        ("a.json", '{"message": "ok", "items": [{"text": "a"}]}', {"records": "items"}, ["a"]),
        ("a.json", '{"text": "a", "replies": [{"text": "b"}]}', {"records": "."}, ["a"]),
        ("a.json", '{"old": [{"text": "a"}], "new": {"all": [{"text": "b"}]}}', {"records": "new.all"}, ["b"]),
        ("a.jsonl", '{"said": {"en": "a"}}\n{"said": null}', {"text_column": "said.en"}, ["a", ""]),
    ],
)
def test_a_doubtful_file_is_refused_with_the_flag_that_reads_it(tmp_path, name, content, options, texts):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"--{next(iter(options)).replace('_', '-')}"):
        list(open_table(tmp_path / name).texts())
    assert list(open_table(tmp_path / name, ReadOptions(**options)).texts()) == texts


def test_excels_unicode_text_is_a_table(tmp_path):
    (tmp_path / "a.txt").write_bytes(delimited([HEADER, *ROWS], "\t", "\r\n").encode("utf-16"))
    assert list(open_table(tmp_path / "a.txt", ReadOptions(encoding="utf-16")).rows()) == ROWS


PIECES = ["go ", {"type": "bold", "text": "away"}]
CHAT = [{"text": "hi", "text_entities": [{"type": "plain", "text": "hi"}]}, {"text": PIECES}]
EXPORTS = {
    "telegram": {"name": "Choir", "messages": CHAT},
    "telegram, every chat": {"chats": {"list": [{"messages": CHAT[:1]}, {"messages": []}, {"messages": CHAT[1:]}]}},
    "twitch": {
        "video": {"title": "Practice", "chapters": [{"id": 1}]},
        "comments": [{"message": {"body": text, "fragments": [{"text": "x"}]}} for text in ("hi", "go away")],
    },
    "yt-dlp": {
        "description": "A song",
        "tags": ["choir"],
        "formats": [{"url": "u", "fragments": [{"url": "u"}]}],
        "comments": [{"text": "hi"}, {"text": "go away"}],
    },
    "label studio": [{"data": {"text": text}, "annotations": []} for text in ("hi", "go away")],
    "reddit": {"data": {"children": [{"data": {"body": text}} for text in ("hi", "go away")]}},
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("indent", [None, 1])
def test_exports_need_no_flag(tmp_path, export, indent):
    (tmp_path / "a.json").write_text(json.dumps(EXPORTS[export], indent=indent))
    assert list(open_table(tmp_path / "a.json").texts()) == ["hi", "go away"]


def test_a_lone_record_is_not_mistaken_for_its_attachments(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"body": "go away", "embeds": [{"text": "a photo"}]}))
    assert list(open_table(tmp_path / "a.json").texts()) == ["go away"]


def test_a_bare_zst_with_a_long_window_is_json_lines(tmp_path):
    with zstd.open(tmp_path / "dump_2020-01.zst", "wb", options={zstd.CompressionParameter.window_log: 31}) as file:
        file.write(b'{"body": "hi"}\n')
        file.flush()
        file.write(b'{"body": "bye"}\n')
    assert list(open_table(tmp_path / "dump_2020-01.zst").texts()) == ["hi", "bye"]


def test_the_limit_on_a_json_document_spares_json_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(json_records, "LARGEST_DOCUMENT", 500)
    document = json.dumps([{"text": "hi"}] * 100).encode()
    for name, content in (("a.json", document), ("a.json.gz", gzip.compress(document))):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match="larger than the limit"):
            open_table(tmp_path / name)
    (tmp_path / "a.json").write_text('{"text": "hi"}\n' * 100)
    assert len(list(open_table(tmp_path / "a.json").texts())) == 100


def test_escapes_in_a_workbooks_shared_strings_are_undone_once(tmp_path):
    book, plain = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["text"])
    book.save(plain)
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    strings = "".join(f"<si><t>{text}</t></si>" for text in ("text", "a_x000D_b", "_x005F_x000D_", "_xD83D__xDE00_"))
    rows = "".join(f'<row r="{row + 1}"><c r="A{row + 1}" t="s"><v>{row}</v></c></row>' for row in range(4))
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        parts = {name: old.read(name).decode() for name in old.namelist()}
        parts["xl/strings.xml"] = f"<sst {space}>{strings}</sst>"
        parts["xl/worksheets/sheet1.xml"] = f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>"
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
            "<Override", f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/><Override', 1
        )
        for name, content in parts.items():
            new.writestr(name, content)
    assert list(open_table(tmp_path / "a.xlsx").texts()) == ["a\rb", "_x000D_", "😀"]
