from typing import Annotated

from typer import Argument, Option

from hf_offensive.cli.terminal import print_table
from hf_offensive.errors import InputError


def neighbours(
    word: Annotated[str, Argument(help="A word that the vocabulary splits is listed piece by piece.")],
    model: Annotated[str, Option(help="A VGCN-BERT checkpoint.")],
    top: Annotated[int, Option(min=1, help="How many to list.")] = 10,
) -> None:
    """List a word's neighbours in a VGCN-BERT's vocabulary graph.

    Example: hf-offensive neighbours idiot --model my-vgcn-bert
    """
    from hf_offensive.inference.torch_models import load_model, load_tokenizer

    encoder, tokenizer = load_model(model).base_model, load_tokenizer(model)
    if getattr(encoder, "graph", None) is None:
        raise InputError(f"{model} has no vocabulary graph. Only a VGCN-BERT with graph embeddings does.")
    # After another word, because some vocabularies spell a word differently at the start of a text.
    for piece in tokenizer(f"a {word}", add_special_tokens=False)["input_ids"][1:]:
        found = encoder.neighbours(piece)[:top]
        rows = [[tokenizer.convert_ids_to_tokens(token), f"{weight:.4f}"] for token, weight in found]
        print_table([f"Neighbours of {tokenizer.convert_ids_to_tokens(piece)}", "Weight"], rows or [["none", ""]])
