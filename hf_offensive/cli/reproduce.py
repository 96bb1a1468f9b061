from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from hf_offensive.cli.options import DataDir


def reproduce(
    output: Annotated[Path, Option(help="The folder for the results. Runs that it holds are not repeated.")],
    work_dir: Annotated[Path | None, Option(help="Keep the runs and models here, and not in --output.")] = None,
    task: Annotated[list[str] | None, Option(help="Repeat it for several. The default is all.")] = None,
    system: Annotated[list[str] | None, Option(help="Repeat it for several. The default is all.")] = None,
    data_dir: DataDir = None,
    seeds: Annotated[int, Option(min=1, help="For the small models.")] = 5,
    large_seeds: Annotated[int, Option(min=1, help="For the BERT-sized models.")] = 1,
    full_recipe: Annotated[
        bool, Option("--full-recipe", help="Train BERT-sized models as long as the paper does.")
    ] = False,
    encoder: Annotated[str, Option(help="The encoder of the BERT-sized models.")] = "google-bert/bert-base-uncased",
    embeddings: Annotated[str, Option(help="For sylstm-pretrained, as in the training script.")] = "glove-twitter",
    first_stage: Annotated[str, Option(help="The task before HASOC A. The paper's is founta.")] = "olid-a",
) -> None:
    """Rebuild both papers' tables, with their baselines and more ablations.

    Example: hf-offensive reproduce --task olid-a --system svm --system sylstm --data-dir data --output results
    """
    from hf_offensive.training.reproduction import driver
    from hf_offensive.training.reproduction.plan import Options

    options = Options(data_dir, seeds, large_seeds, full_recipe, encoder, embeddings, first_stage)
    failures = driver.reproduce(options, output, work_dir=work_dir, tasks=task or (), systems=system or ())
    print(*failures, f"The tables are in {output / 'results.md'}.", sep="\n")
    raise Exit(1 if failures else 0)
