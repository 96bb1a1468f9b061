import numpy as np
import pytest
import spacy
import torch
from transformers import AutoModel, AutoTokenizer

from hf_offensive.errors import InputError
from hf_offensive.training.embeddings import load_vectors
from tests.tiny_models import sylstm


def test_glove_files_are_read_with_their_quirks(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_bytes("url 9 9\n\u0085 0 0\n<user> 1 2\n<url> 3 4\nyou 5 6\nunused 7 8\n".encode())
    vectors = load_vectors(str(path), ["@user", "url", "you", "absent"])
    assert {word: vector.tolist() for word, vector in vectors.items()} == {
        "@user": [1, 2],
        "url": [3, 4],
        "you": [5, 6],
    }


def test_a_ragged_vector_file_is_refused_by_line(tmp_path):
    (tmp_path / "bad.txt").write_text("a 1 2\nb 1\n")
    with pytest.raises(InputError, match="line 2"):
        load_vectors(str(tmp_path / "bad.txt"), ["a"])


def test_a_spacy_models_vectors_set_the_tables_width_and_rows(tmp_path):
    nlp = spacy.blank("en")
    for word, vector in (("idiot", [1, 0, 0]), ("moron", [1, 0, 0]), ("friend", [0, 0, 1])):
        nlp.vocab.set_vector(word, np.array(vector, dtype=np.float32))
    nlp.to_disk(tmp_path)
    model, tokenizer = sylstm(embeddings=f"spacy:{tmp_path}")
    idiot, moron, friend = model.sylstm.embed_tokens.weight[tokenizer("idiot moron friend")["input_ids"]]
    assert len(idiot) == 3 and torch.equal(idiot, moron) and not torch.equal(idiot, friend)


def test_a_transformers_input_table_is_used(backbones):
    name = backbones["bert"]
    row = (
        AutoModel.from_pretrained(name).get_input_embeddings().weight[AutoTokenizer.from_pretrained(name).vocab["you"]]
    )
    assert load_vectors(f"transformer:{name}", ["you", "unheard"])["you"].tolist() == row.tolist()


@pytest.mark.parametrize("content", ["\ufeff2 2\r\nyou 1 2 \r\n\r\nme 3 4", "you\t1\t2\rme  3 4\r"])
def test_vector_files_as_other_tools_write_them(tmp_path, content):
    (tmp_path / "a.vec").write_bytes(content.encode())
    vectors = load_vectors(str(tmp_path / "a.vec"), ["you", "me"])
    assert {word: vector.tolist() for word, vector in vectors.items()} == {"you": [1, 2], "me": [3, 4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [("a 1 nan\n", "finite"), ("a 1,5 2\n", "line 1"), ("3 2\na 1 2\n", "promises 3"), ("a 1 2\nb\n", "line 2")],
)
def test_a_damaged_vector_file_is_refused(tmp_path, content, message):
    (tmp_path / "bad.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        load_vectors(str(tmp_path / "bad.txt"), ["a"])
