import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent

EXTRAS = {
    "train": [
        "accelerate>=1.16,<2",
        "anyascii>=0.3,<1",
        "confusable-homoglyphs>=3.3,<4",
        "datasets>=5.2,<6",
        "emoji>=2.14,<3",
        "evaluate>=0.4.6,<1",
        "huggingface-hub>=2.9,<3",
        "jinja2>=3.1,<4",
        "nltk>=3.9,<4",
        "onnx>=1.24,<2",
        "pandas>=2.2,<4",
        "pyarrow>=21",
        "pyyaml>=6,<7",
        "scikit-learn>=1.7,<2",
        "scipy>=1.15,<2",
        "spacy>=3.8,<4",
        "torch>=2.13,<3",
        "transformers>=5.27,<6",
        "wordfreq>=3.1,<4",
    ],
    "parquet": ["pyarrow>=21"],
    "scatter": ["torch-scatter>=2.1,<3"],
    "serve": [
        "fastapi>=0.115,<1",
        "fastapi-offline>=1.7,<2",
        "httptools>=0.6,<1",
        "uvicorn>=0.30,<1",
        "uvloop>=0.19,<1; sys_platform != 'win32'",
        "prometheus-client>=0.20,<1",
    ],
    "ray": ["ray[data]>=2.50,<3"],
    "xlsx": ["openpyxl>=3.1,<4"],
    "reports": ["matplotlib>=3.8,<4"],
    "build": ["alt-profanity-check>=1.5,<2", "better-profanity>=0.7,<1", "faker>=30", "pycld2>=0.42", "psutil>=6"],
}
EXTRAS["build"] += EXTRAS["train"]
EXTRAS["test"] = [
    *(requirement for name, extra in EXTRAS.items() if name != "scatter" for requirement in extra),
    "build",
    "google-api-python-client",
    "gradio",
    "hypothesis",
    "import-linter",
    "mypy",
    "openai",
    "playwright",
    "pytest",
    "ruff",
    "schemathesis",
    "setuptools>=77",
]

setup(
    name="hf_offensive",
    version=re.findall(r'__version__ = "(.+)"', (HERE / "hf_offensive/__init__.py").read_text("utf-8"))[0],
    description="Fast, fair offensive-language detection with SyLSTM and VGCN-BERT",
    long_description=(HERE / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["hf_offensive*"]),
    package_data={"hf_offensive": ["py.typed", "pretrained/**/*", "**/assets/**/*"]},
    # Only the build's scripts read the corpus's test split.
    exclude_package_data={"hf_offensive": ["*/corpus/*/test/*"]},
    # The floors are low, so that the base fits beside transformers 4 and any torch.
    install_requires=[
        "backports.zstd>=1,<2; python_version < '3.14'",
        "filelock>=3.16",
        "huggingface-hub>=0.34,<3",
        "joblib>=1.4,<2",
        "numpy>=1.26,<3",
        "onnxruntime>=1.23,<2",
        "regex>=2024.4",
        "rich>=13",
        "safetensors>=0.4.3,<1",
        "tokenizers>=0.21,<1",
        "tqdm>=4.66,<5",
        "typer>=0.20,<1",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["hf-offensive = hf_offensive.cli.main:main"]},
)
