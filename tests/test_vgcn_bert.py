import math
from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import AutoModel

from hf_offensive import Detector, VGCNBertForSequenceClassification
from hf_offensive.data.npmi import normalize_adjacency, npmi_matrix
from hf_offensive.errors import InputError
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from tests.tiny_models import BACKBONES, TEXTS, vgcn_bert

BATCH = ["you idiot", TEXTS[0], " ".join(TEXTS[:14])]


@given(texts=st.lists(st.lists(st.integers(0, 5), max_size=9), max_size=8), window=st.integers(2, 5))
@example(texts=[[1, 2], [2, 1]], window=3)
def test_npmi_equals_a_brute_force_count(texts, window):
    windows = [set(text[at : at + window]) for text in texts if text for at in range(max(len(text) - window + 1, 1))]
    expected = np.zeros((6, 6))
    for i, j in permutations(range(6), 2):
        p_i, p_j, joint = (
            sum(own >= wanted for own in windows) / max(len(windows), 1) for wanted in ({i}, {j}, {i, j})
        )
        npmi = 1 if joint == 1 else math.log(joint / (p_i * p_j)) / -math.log(joint) if joint else 0
        expected[i, j] = npmi if npmi > 0.2 else 0
    edges = npmi_matrix(texts, vocab_size=6, window=window, threshold=0.2)
    np.testing.assert_allclose(edges.toarray(), expected)
    scale = np.diag((expected.sum(axis=1) + 1) ** -0.5)
    np.testing.assert_allclose(normalize_adjacency(edges).toarray(), scale @ (expected + np.eye(6)) @ scale, atol=1e-6)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_the_gathered_form_equals_the_dense_one(backbones):
    model, tokenizer = vgcn_bert(backbones["bert"])
    graph, table = model.eval().vgcn_bert.graph, model.get_input_embeddings().weight
    adjacency = torch.sparse_csr_tensor(
        graph.row_starts, graph.neighbours.long(), graph.edge_weights, (512, 512)
    ).to_dense()
    ids = tokenizer("you idiot , you stupid idiot", add_special_tokens=False, return_tensors="pt")["input_ids"]
    x = (torch.bincount(ids[0], minlength=512)[:, None] * table).T
    dense = (x @ adjacency @ graph.node_weights @ graph.projection.weight.T).T
    assert adjacency.count_nonzero() > 512
    torch.testing.assert_close(graph(ids, table[ids], torch.ones_like(ids))[0], dense)


def test_the_graph_embeddings_stand_just_before_the_separator(backbones):
    model, tokenizer = vgcn_bert(backbones["bert"])
    inputs, seen = tokenizer(BATCH[:2], padding=True, return_tensors="pt"), {}
    model.vgcn_bert.encoder.register_forward_pre_hook(lambda _, args, kwargs: seen.update(kwargs), with_kwargs=True)
    model.eval()(**inputs)
    words = model.get_input_embeddings()(inputs.input_ids[:1, :4])
    graph = model.vgcn_bert.graph(inputs.input_ids[:1, :4], words, torch.tensor([[0, 1, 1, 0]]))
    torch.testing.assert_close(seen["inputs_embeds"][0, :20], torch.cat([words[0, :3], graph[0], words[0, 3:]]))
    assert seen["attention_mask"][0].sum() == 20


@pytest.mark.parametrize("name", BACKBONES)
def test_scores_depend_on_neither_padding_batch_nor_runtime(backbones, name, tmp_path):
    model, tokenizer = vgcn_bert(backbones[name])
    alone = torch.cat([model.eval()(**tokenizer(text, return_tensors="pt")).logits for text in BATCH])
    padded = tokenizer(BATCH, padding="max_length", max_length=184, return_tensors="pt")
    assert (padded.attention_mask[0] == 0).sum() > 128 and padded.attention_mask[2].sum() > 100
    torch.testing.assert_close(model(**padded).logits, alone, atol=1e-4, rtol=0)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    torch.testing.assert_close(
        VGCNBertForSequenceClassification.from_pretrained(tmp_path).state_dict(), model.state_dict()
    )
    add_graph(tmp_path)
    detector, long = Detector.load(tmp_path), " ".join(TEXTS)
    expected = torch.cat([alone, model(**tokenizer(long, return_tensors="pt")).logits]).softmax(dim=1)
    assert (tmp_path / "model.onnx").exists()
    np.testing.assert_allclose(
        [list(one.scores.values()) for one in detector.predict([*BATCH, long])], expected.detach(), atol=1e-4
    )


def test_zero_graph_embeddings_give_the_plain_encoder(backbones):
    model, tokenizer = vgcn_bert(backbones["bert"], num_graph_embeddings=0)
    inputs = tokenizer(BATCH, padding=True, return_tensors="pt")
    torch.testing.assert_close(
        model.eval().vgcn_bert(**inputs).pooler_output,
        AutoModel.from_pretrained(backbones["bert"])(**inputs).pooler_output,
    )


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_graphs_weights_get_gradients(backbones, multi_label):
    model, tokenizer = vgcn_bert(backbones["bert"], multi_label=multi_label)
    model(
        **tokenizer(BATCH, padding=True, return_tensors="pt"), labels=torch.eye(3) if multi_label else torch.arange(3)
    ).loss.backward()
    assert [parameter.grad.any() for parameter in model.vgcn_bert.graph.parameters()] == [True, True]


def test_lower_casing_follows_the_backbone_and_special_tokens_are_text(backbones):
    assert vgcn_bert(backbones["bert"])[1].normalizer.clean("You") == "you"
    cased = vgcn_bert(backbones["roberta"])[1]
    assert cased.normalizer.clean("You") == "You"
    assert cased("a [SEP] b")["input_ids"].count(cased.sep_token_id) == 1


def test_a_decoder_is_refused(backbones):
    with pytest.raises(InputError, match="cannot be a VGCN-BERT backbone"):
        vgcn_bert(backbones["gpt2"])


def test_the_graph_covers_both_corpora_and_no_test_text(trained_vgcn_bert, cli):
    encoder, vocabulary = load_model(trained_vgcn_bert).vgcn_bert, load_tokenizer(trained_vgcn_bert).get_vocab()
    assert encoder.neighbours(vocabulary["zebra"]) == []
    assert encoder.neighbours(vocabulary["idiot"])[0][0] == vocabulary["stupid"]
    assert vocabulary["cricket"] not in dict(encoder.neighbours(vocabulary["more"]))
    assert "stupid" in cli("neighbours", "idiot", "--model", trained_vgcn_bert)[1]


def test_held_out_text_stays_out_of_the_graph_even_as_unlabelled_text(backbones):
    from datasets import Dataset

    from hf_offensive.training.arguments import ModelArguments
    from hf_offensive.training.starting_models import new_vgcn_bert
    from tests.tiny_models import corpus

    data = corpus()
    data.splits["eval"] = Dataset.from_dict({"text": ["zebra garden"]})
    model, tokenizer = new_vgcn_bert(
        ModelArguments("vgcn_bert", str(backbones["bert"])), data, ["@bob ZEBRA, garden!", "cricket more"]
    )
    assert model.vgcn_bert.neighbours(tokenizer.vocab["zebra"]) == []
    assert model.vgcn_bert.neighbours(tokenizer.vocab["cricket"])[0][0] == tokenizer.vocab["more"]
