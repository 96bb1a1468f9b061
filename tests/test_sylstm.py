import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from hf_offensive import GraphDataCollator, SyLSTMConfig, SyLSTMForSequenceClassification, SyLSTMTokenizer
from hf_offensive.hub.onnx_rewrites import DenseTreeConvolution
from hf_offensive.models import layers_tree
from hf_offensive.models.layers_sequence import BiLSTM, MaskedBatchNorm
from hf_offensive.models.layers_tree import TreeConvolution
from hf_offensive.models.parsing import Tree, align_heads
from tests.tiny_models import TEXTS, sylstm

BATCH = ["you idiot", TEXTS[0], f"{TEXTS[1]} and {TEXTS[2]}"]
any_heads = st.integers(1, 9).flatmap(lambda size: st.lists(st.integers(0, size - 1), min_size=size, max_size=size))


@given(heads=any_heads, alpha=st.floats(0, 2))
def test_the_convolution_equals_equation_3_written_densely(heads, alpha):
    layer = TreeConvolution(input_size=5, output_size=3, edge_weight=alpha)
    states, edges = torch.randn(len(heads), 5), torch.zeros(len(heads), len(heads))
    for token, head in enumerate(heads):
        edges[token, head] = edges[head, token] = float(token != head)
    adjacency = alpha * edges + torch.eye(len(heads))
    scale = torch.diag(adjacency.sum(dim=1) ** -0.5)
    dense = scale @ adjacency @ scale @ states @ layer.projection.weight.T
    for form in (layer, DenseTreeConvolution(layer)):
        torch.testing.assert_close(form(states[None], torch.tensor([heads]))[0], dense)


@pytest.mark.scatter
def test_torch_scatter_and_the_native_op_agree(monkeypatch):
    values, index = torch.randn(3, 7, 4, requires_grad=True), torch.randint(7, (3, 7))
    assert layers_tree.torch_scatter is not None
    results = []
    for library in (layers_tree.torch_scatter, None):
        monkeypatch.setattr(layers_tree, "torch_scatter", library)
        summed = layers_tree.scatter_tokens(values, index)
        results.append((summed, torch.autograd.grad(summed.square().sum(), values)))
    torch.testing.assert_close(*results)


def test_the_bilstm_equals_torchs_on_packed_sequences():
    ours, theirs = (
        BiLSTM(input_size=4, hidden_size=3, num_layers=2, dropout=0),
        nn.LSTM(4, 3, 2, bidirectional=True, batch_first=True),
    )
    for name, parameter in theirs.named_parameters():
        kind, _, layer = name.partition("_l")
        parameter.data = getattr(
            (ours.backwards if "reverse" in name else ours.forwards)[int(layer[0])], f"{kind}_l0"
        ).data
    inputs, lengths = torch.randn(3, 6, 4), torch.tensor([6, 4, 1])
    mask = torch.arange(6) < lengths[:, None]
    packed, (final, _) = theirs(nn.utils.rnn.pack_padded_sequence(inputs, lengths, batch_first=True))
    states, last = ours(inputs, mask)
    torch.testing.assert_close(states[mask], nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)[0][mask])
    torch.testing.assert_close(last, torch.cat([final[-2], final[-1]], dim=-1))


def test_batch_norm_never_sees_padding():
    states, mask = torch.randn(2, 5, 3), torch.arange(5) < torch.tensor([[5], [2]])
    ours, theirs = MaskedBatchNorm(3), nn.BatchNorm1d(3)
    for training in (True, False):
        torch.testing.assert_close(
            ours.train(training)(states + 99 * ~mask[..., None], mask)[mask], theirs.train(training)(states[mask])
        )


@pytest.mark.parametrize("parser", ["builtin", "random", "none"])
@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_a_score_depends_neither_on_padding_nor_on_the_batch(parser, pooling):
    model, tokenizer = sylstm(parser=parser, config_overrides=f"pooling={pooling}", max_seq_length=12)
    alone = torch.cat([model.eval()(**tokenizer(text, return_tensors="pt")).logits for text in BATCH])
    together = model(**tokenizer(BATCH, padding="max_length", max_length=40, return_tensors="pt")).logits
    torch.testing.assert_close(together, alone)


@pytest.mark.parametrize("window", [8, 128])
def test_every_parameter_gets_a_gradient(window):
    model, tokenizer = sylstm(config_overrides="rationale_head=true", max_seq_length=window)
    tokenizer.parser = "random"
    features = [{**tokenizer(text), "label": index} for index, text in enumerate(BATCH)]
    features = [feature | {"rationales": [1.0] * len(feature["input_ids"])} for feature in features]
    model(**GraphDataCollator(tokenizer)(features)).loss.backward()
    assert [
        name for name, parameter in model.named_parameters() if parameter.grad is None or not parameter.grad.any()
    ] == []


def test_saving_and_loading_changes_nothing(tmp_path):
    model, tokenizer = sylstm(parser="random", multi_label=True)
    inputs = tokenizer(BATCH, padding=True, return_tensors="pt")
    model(**inputs)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    loaded = SyLSTMForSequenceClassification.from_pretrained(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)
    reread = SyLSTMTokenizer.from_pretrained(tmp_path)(BATCH, padding=True, return_tensors="pt")
    assert torch.equal(loaded(**reread).logits, model.eval()(**inputs).logits)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors", ".py"}


def test_missing_labels_are_masked_and_classes_are_weighted():
    model, tokenizer = sylstm(multi_label=True)
    model.config.class_weights = [3.0, 1.0, 1.0]
    output = model.eval()(**tokenizer(BATCH[0], return_tensors="pt"), labels=torch.tensor([[1, -100, torch.nan]]))
    torch.testing.assert_close(output.loss, -3 * output.logits[0, 0].sigmoid().log())
    model.config.problem_type, labels = "single_label_classification", torch.tensor([0, 1, 2])
    output = model(**tokenizer(BATCH, padding=True, return_tensors="pt"), labels=labels)
    torch.testing.assert_close(
        output.loss, nn.functional.cross_entropy(output.logits, labels, torch.tensor([3.0, 1, 1]))
    )


def test_a_child_labels_score_is_its_own_times_its_parents():
    model, tokenizer = sylstm(multi_label=True)
    inputs = tokenizer(BATCH, padding=True, return_tensors="pt")
    own = model.eval()(**inputs).logits.sigmoid()
    model.config.label_parents = {"b": "a", "c": "b"}
    torch.testing.assert_close(model(**inputs).logits.sigmoid(), own.cumprod(dim=1))


def test_the_defaults_are_the_papers():
    config = SyLSTMConfig()
    sizes = (config.vocab_size, config.embedding_size, config.hidden_size, config.num_hidden_layers, config.graph_size)
    assert sizes == (30_000, 200, 32, 2, 32)
    assert (config.lstm_dropout, config.graph_dropout, config.batch_norm_momentum) == (0.4, 0.5, 0.6)


def test_later_pieces_attach_to_the_first_and_a_lost_head_is_zero():
    tree = Tree(starts=[0, 9, 14], heads=[1, 1, 1])  # "unwanted dogs bark", with "dogs" as the root
    pieces = [(0, 2), (2, 8), (9, 13), (14, 18), (0, 0)]
    assert align_heads(tree, pieces) == [3, 1, 3, 3, 0]
    assert align_heads(tree, pieces[:2]) == [0, 1]


def test_the_tokenizers_offsets_point_into_the_text_as_given():
    text = "Hi  &amp; #YouIdiot 😂"
    offsets = sylstm()[1](text, return_offsets_mapping=True)["offset_mapping"]
    assert [text[start:end] for start, end in offsets][:6] == ["Hi", "&amp;", "#", "You", "Idiot", "😂"]


@pytest.mark.spacy_model
def test_heads_come_from_spacy():
    import spacy

    text = "the old dog chased a ball"
    assert sylstm(parser="spacy")[1](text)["head_ids"] == [
        word.head.i + 1 for word in spacy.load("en_core_web_sm")(text)
    ]


def test_a_missing_spacy_model_names_the_command_that_installs_it():
    with pytest.raises(OSError, match="python -m spacy download en_core_web_absent"):
        sylstm(parser="spacy", spacy_model="en_core_web_absent")[1]("hello")
