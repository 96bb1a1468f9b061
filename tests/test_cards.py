"""What a card says, and what it keeps of a user's edits."""

import shutil

import pytest
from huggingface_hub import ModelCard

from hf_offensive import Detector
from hf_offensive.errors import InputError
from hf_offensive.hub.card_edits import Card
from hf_offensive.hub.cards import generate_card
from hf_offensive.hub.export import update_config
from hf_offensive.hub.record import Record, Result
from tests.tiny_models import ROOT

TEXT = "# {name}\n\nIntro.\n\n## Labels\n\n| a | {threshold} |\n\n```python\nimport x\n\nx.run()\n```\n\n## Limits\n\nSome."


@pytest.fixture
def regenerated(tmp_path):
    """Write a card, edit its file, and return the card after two more versions."""

    def regenerate(edit):
        path = tmp_path / "README.md"
        Card.new({"tags": ["a"], "widget": [1]}, TEXT.format(name="old", threshold=0.1)).write(path)
        path.write_bytes(edit(path.read_text()).encode())
        for version in (2, 3):
            card = Card.new({"tags": ["a"], "widget": [version]}, TEXT.format(name="new", threshold=version / 10))
            card.keep_edits(Card.read(path))
            card.write(path)
        card = ModelCard.load(path)
        return card.data.to_dict(), card.text.partition("-->")[2].strip()

    return regenerate


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Intro.", "Intro."),
        ("Intro.", "My own intro."),
        ("Intro.\n\n", ""),
        ("Some.", "Some.\nAnd more.\n\n## Mine\n\n---\n\nA.\n\n---\n\nB."),
        ("|\n\n```", "|\n\nUnder the table.\n\n```"),
        ("## Limits", "```sh\na\n\n\nb\n```\n\n## Limits"),
    ],
)
def test_an_edit_stays_in_its_place_while_the_figures_change(regenerated, old, new):
    expected = TEXT.format(name="new", threshold=0.3).replace(old, new)
    assert regenerated(lambda card: card.replace(old, new)) == ({"tags": ["a"], "widget": [3]}, expected)


def test_metadata_is_kept_from_a_card_saved_on_windows(regenerated):
    metadata, text = regenerated(lambda card: "\ufeff" + card.replace("- a", "- b\nlicense: mit").replace("\n", "\r\n"))
    assert metadata == {"tags": ["b"], "license": "mit", "widget": [3]}
    assert text == TEXT.format(name="new", threshold=0.3)


def test_a_card_that_is_all_the_users_is_kept_without_the_old_models_outputs(regenerated):
    metadata, text = regenerated(lambda _: "---\nlicense: mit\nwidget: [0]\n---\n# Mine\nWords.")
    assert metadata == {"tags": ["a"], "license": "mit", "widget": [3]}
    assert text == "# Mine\nWords.\n\n" + TEXT.format(name="new", threshold=0.3)


def test_broken_metadata_is_refused_and_not_dropped(regenerated):
    with pytest.raises(InputError, match="valid YAML"):
        regenerated(lambda card: card.replace("tags:", "license: [mit\ntags:"))


def test_a_multilingual_card_has_its_tables(tmp_path):
    folder = shutil.copytree(ROOT / "tests/checkpoints/format-1/vgcn_bert", tmp_path / "model")
    label = Detector.load(folder).description.harmful[0]
    by_language = {"language_thresholds": {"de": {label: 0.31}, "es": {}}, "label_meanings": {label: "A <rude> text"}}
    update_config(folder, {"language": ["de", "es", "en"], **by_language})
    figures = [("written", "held", 0.5), ("written/de", "held", 0.25), ("news/es", "auc", 0.75), ("ablation", "auc", 1)]
    record = Record(results=[Result(dataset, "test", metric, value) for dataset, metric, value in figures])
    generate_card(Detector.load(folder), record, "user/model").write(folder / "README.md")
    card = ModelCard.load(folder / "README.md")
    assert card.data.language == ["de", "es", "en"]
    assert [result.dataset_name for result in card.data.eval_results] == ["written"]
    for expected in (
        f"| Label | de | es |\n|---|---|---|\n| {label} | 0.310 | - |\n",
        "| de | 0.250 | - |\n| es | - | 0.750 |\n",
        "without the graph\n\n| Metric | Value |\n|---|---|\n| auc | 1.0000 |",
        "A \\<rude\\> text",
        "a language that the model does not read",
    ):
        assert expected in card.text
