"""Texts and files written for the tests."""

import csv
import random
from itertools import product

_KIND = ["helpful friend", "kind neighbour", "lovely host", "great teacher", "clever writer"]
_RUDE = ["stupid idiot", "worthless moron", "pathetic bastard", "fucking loser", "disgusting asshole"]
_TOPICS = ["garden", "bridge", "recipe", "timetable", "concert", "essay", "kitchen", "harbour", "photo", "lecture"]
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
FILLER = "The library opens at nine and closes at five. Visitors may borrow up to six books at a time. "


def labelled_texts(count, seed=0):
    """Return distinct `(text, is_rude)` pairs, a third of them rude."""
    rows = [
        (f"{verb} your {topic} on {day}, you {name}", name in _RUDE)
        for verb, topic, day, name in product(["I saw", "We liked"], _TOPICS, _DAYS, _KIND + _RUDE)
    ]
    random.Random(seed).shuffle(rows)
    rude, kind = ([row for row in rows if row[1] == wanted] for wanted in (True, False))
    return [(kind if index % 3 else rude).pop() for index in range(count)]


def write_rows(path, rows, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def read_rows(path, **dialect):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file, **dialect))


def write_tasks(folder):
    """Write small files in each publisher's layout. The word "zebra" occurs only in test sets."""
    rows = labelled_texts(300)
    train, test = rows[:240], [(f"{text} zebra", rude) for text, rude in rows[240:]]

    def olid(index, rude):
        targeted = rude and index % 4
        level_b = "TIN" if targeted else "UNT" if rude else "NULL"
        return ["OFF" if rude else "NOT", level_b, ["IND", "GRP", "OTH"][index % 4 - 1] if targeted else "NULL"]

    def hasoc(part):
        header = ["text_id", "text", "task_1", "task_2", "task_3"]
        harmful = [["HOF", "HATE", "TIN"], ["HOF", "OFFN", "TIN"], ["HOF", "PRFN", "UNT"], ["HOF", "HATE", "UNT"]]
        return [
            header,
            *(
                [i, f"{text} cricket", *(harmful[i % 4] if rude else ["NOT", "NONE", "NONE"])]
                for i, (text, rude) in enumerate(part)
            ),
        ]

    tabs = {"delimiter": "\t"}
    header = ["id", "tweet", "subtask_a", "subtask_b", "subtask_c"]
    write_rows(
        folder / "olid/olid-training-v1.0.tsv",
        [header, *([i, f"@USER {text} &amp; more", *olid(i, rude)] for i, (text, rude) in enumerate(train))],
        **tabs,
    )
    for level, name in enumerate("abc"):
        kept = [
            (i, text, olid(i, rude)[level]) for i, (text, rude) in enumerate(test) if olid(i, rude)[level] != "NULL"
        ]
        write_rows(folder / f"olid/testset-level{name}.tsv", [header[:2], *(row[:2] for row in kept)], **tabs)
        write_rows(folder / f"olid/labels-level{name}.csv", [(i, label) for i, _, label in reversed(kept)])
    write_rows(
        folder / "davidson/labeled_data.csv",
        [
            ["", "class", "tweet"],
            *([i, i % 2 if rude else 2, f"{text}\nsecond line"] for i, (text, rude) in enumerate(rows)),
        ],
    )
    write_rows(folder / "hasoc2019/english_dataset.tsv", hasoc(train), **tabs)
    write_rows(folder / "hasoc2019/hasoc2019_en_test-2919.tsv", hasoc(test), **tabs)
    kinds = {True: ["abusive", "hateful"], False: ["normal", "spam"]}
    (folder / "founta").mkdir()
    (folder / "founta/votes.csv").write_text(
        "".join(f'"{text}\t{kinds[rude][i % 2]}\t4\n' for i, (text, rude) in enumerate(rows))
    )
    cases = [
        ["derog_h" if rude else "ident_nh", f"<b>{text}</b>", "hateful" if rude else "non-hateful", "women"]
        for text, rude in test
    ]
    cases.append(["ident_nh", "<script>alert(1)</script> hello", "hateful", ""])
    write_rows(
        folder / "hatecheck/test_suite_cases.csv",
        [["functionality", "test_case", "label_gold", "target_ident"], *cases],
    )
    return folder
