"""The arguments that tools built on transformers pass to any model."""

import pytest
import torch

from hf_offensive.inference.torch_models import load_model, load_tokenizer
from tests.samples import FILLER
from tests.tiny_models import ROOT

SAVED = ROOT / "tests/checkpoints/format-1"


@pytest.fixture(params=["sylstm", "vgcn_bert"])
def saved(request):
    model, tokenizer = load_model(SAVED / request.param), load_tokenizer(SAVED / request.param)
    with torch.no_grad():
        yield model, lambda *texts: tokenizer(list(texts), padding=True, return_tensors="pt")


def test_the_standard_arguments_change_no_score(saved):
    model, encode = saved
    inputs = encode("you idiot", "have a very nice day")
    plain = model(**inputs)
    unset = dict.fromkeys(["inputs_embeds", "output_attentions", "output_hidden_states", "return_dict"])
    assert list(plain) == list(model(**inputs, **unset)) == ["logits"]
    assert torch.equal(model(**inputs, return_dict=True, output_hidden_states=True).logits, plain.logits)
    (logits,) = model(**inputs, return_dict=False)
    assert torch.equal(logits, plain.logits)
    with pytest.raises(ValueError, match="inputs_embeds"):
        model(**inputs, inputs_embeds=torch.zeros(1))


def test_the_last_hidden_state_is_the_encoders(saved):
    model, encode = saved
    inputs = encode("you idiot", "have a very nice day")
    last, *_ = model.base_model(**inputs, return_dict=False)
    assert torch.equal(model(**inputs, output_hidden_states=True).hidden_states[-1], last)
    model.config.output_hidden_states = True
    assert torch.equal(model.base_model(**inputs).hidden_states[-1], last)
    assert "hidden_states" in model(**inputs) and "hidden_states" not in model.score_window(**inputs)


def test_a_long_text_has_states_for_each_window(saved):
    model, encode = saved
    output = model(**encode(FILLER * 10), output_hidden_states=True)
    (windows,) = {len(layer) for layer in output.hidden_states}
    assert len(output.logits) == 1 < windows


def test_vgcn_bert_gives_its_encoders_attention():
    model = load_model(SAVED / "vgcn_bert")
    model.set_attn_implementation("eager")
    attentions = model(torch.tensor([[2, 7, 8, 3]]), output_attentions=True).attentions
    assert len(attentions) == model.config.encoder_config.num_hidden_layers
    torch.testing.assert_close(attentions[0].sum(dim=-1), torch.ones(attentions[0].shape[:-1]))
