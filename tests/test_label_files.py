import json
import shutil

import pytest

from hf_offensive.data.tasks import load_task
from hf_offensive.errors import InputError
from hf_offensive.evaluation.judging import judge_file
from hf_offensive.tables.formats import ReadOptions
from hf_offensive.tables.labelled import UNKNOWN, has_labels, read_labelled
from hf_offensive.tables.reading import open_table
from tests.samples import write_rows


@pytest.fixture
def table(tmp_path):
    """Make a table with a text for each label. JSON Lines keeps lists, and CSV holds only text."""

    def make(labels, column="label", name="a.jsonl", **options):
        records = [{"text": f"text {index}", column: label} for index, label in enumerate(labels)]
        if name.endswith(".csv"):
            write_rows(tmp_path / name, [["text", column], *(record.values() for record in records)])
        else:
            (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
        return open_table(tmp_path / name, ReadOptions(**options))

    return make


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        ([["spam", "Rude"], [], ["rude"], ["rude"]], "a.jsonl"),
        ([["spam", "Rude"], [], ["rude"], ["rude"]], "a.csv"),
        (["spam#rude", "clean", "rude", "rude"], "a.csv"),
        (["spam#rude", "", "rude", "rude"], "a.csv"),
        (["spam, rude", "none", "rude", "rude"], "a.csv"),
    ],
)
def test_lists_of_names_become_a_column_for_each(table, labels, name):
    labelled = read_labelled(table(labels, name=name))
    assert (labelled.columns, labelled.targets()) == (["rude", "spam"], [[1, 1], [0, 0], [1, 0], [1, 0]])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([["ok"], ["rude"], [], None], ["ok", "rude"]),
        ([["ok", "rude", "rude"], ["ok", "ok", "rude"], ["ok", "rude"]], ["rude", "ok"]),
        ([{"choices": ["ok"]}, "rude"], ["ok", "rude"]),
        (["C#", "hate, racial", "[deleted]"], ["C#", "hate, racial", "[deleted]"]),
        ([0.2, "0,5", 0.83, 0, "1e-05", "60%"], ["0", "1", "1", "0", "0", "1"]),
        ([0.2, -1, 0.9], ["0", "1"]),
        ([-1, 1], ["-1", "1"]),
    ],
)
def test_one_class_for_each_text(table, labels, classes):
    assert read_labelled(table(labels)).classes() == classes


def annotation(*names, cancelled=False):
    return {"was_cancelled": cancelled, "result": [{"value": {"choices": list(names)}}]}


def test_label_studios_annotators_vote(table):
    ok, rude = annotation("ok"), annotation("rude")
    tasks = [[ok], [], [rude, ok, rude], [annotation("rude", cancelled=True), ok], [ok, rude]]
    labelled = read_labelled(table(tasks, "annotations"))
    assert (labelled.texts, labelled.classes()) == (["text 0", "text 2", "text 3"], ["ok", "rude", "ok"])
    assert read_labelled(table([[annotation("rude", "spam"), rude], [ok]], "annotations")).targets() == [
        [1, 0.5],
        [0, 0],
    ]


def test_a_dotted_path_names_the_label(table):
    nested = table([{"final": "ok"}, {"final": "rude"}], "review")
    with pytest.raises(InputError, match="dotted path"):
        read_labelled(nested)
    assert read_labelled(nested, ["review.final"]).classes() == ["ok", "rude"]


def test_minus_one_is_no_label_where_that_is_plain_and_is_asked_about_elsewhere(table, tmp_path):
    assert read_labelled(table([0, -1, 1], "severe_toxic")).classes() == ["0", "1"]
    with pytest.raises(InputError, match="--minus-one"):
        read_labelled(table([0, -1, 1]))
    assert read_labelled(table([0, -1, 1], minus_one="class")).classes() == ["0", "-1", "1"]
    assert read_labelled(table([0, -1, 1], minus_one="unknown")).texts == ["text 0", "text 2"]
    several = write_rows(tmp_path / "a.csv", [["text", "a", "b"], ["x", 0, -1], ["y", -1, -1], ["z", 1, 0]])
    assert read_labelled(open_table(several), ["a", "b"]).targets() == [[0, UNKNOWN], [1, 0]]


@pytest.mark.parametrize(
    ("labels", "message"),
    [([[0, 1], [1, 1]], "without names"), ([[[0, 4, "rude"]]], "spans"), ([-2.5, 0.3], "neither classes nor shares")],
)
def test_labels_that_are_not_classes_are_refused(table, labels, message):
    with pytest.raises(InputError, match=message):
        read_labelled(table(labels))


def test_a_second_file_gets_the_training_files_labels(table):
    train = read_labelled(table([["rude", "spam"], []]))
    assert read_labelled(table(["spam", "ok"], name="b.csv"), like=train).targets() == [[0, 1], [0, 0]]
    with pytest.raises(InputError, match='the label "odd"'):
        read_labelled(table([["odd"]], name="b.jsonl"), like=train)
    train = read_labelled(table([0, 1]))
    assert has_labels(table([1]), train) and not has_labels(table([-1, -1]), train)


def test_jigsaws_names_are_evaluated_and_other_columns_are_reported(detector, tmp_path, caplog):
    rows = [["id", "comment_text", "toxic", "identity_hate", "sarcasm"], [1, "hello", 0, 0, 1], [2, "go away", 1, 1, 0]]
    judged = judge_file(detector, write_rows(tmp_path / "a.csv", rows), ReadOptions(), None, {})
    assert judged.model_labels == ["toxic", "hate"] and 'Left out "sarcasm"' in caplog.text


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("olid/labels-levela.csv", lambda text: text.partition("\n")[2], "one label for each id"),
        ("olid/labels-levela.csv", lambda text: text + text.partition("\n")[0], "one label for each id"),
        ("olid/olid-training-v1.0.tsv", lambda text: text + "9\tcut short\n", "has 2 cells"),
        ("olid/olid-training-v1.0.tsv", lambda text: text + "9\ta\tb\tNOT\tNULL\tNULL\n", "has 6 cells"),
    ],
)
def test_a_damaged_public_set_is_refused(data_dir, tmp_path, name, change, message):
    shutil.copytree(data_dir, tmp_path / "data")
    (tmp_path / "data" / name).write_text(change((data_dir / name).read_text("utf-8")), "utf-8")
    with pytest.raises(InputError, match=message):
        load_task("olid-a", tmp_path / "data")
