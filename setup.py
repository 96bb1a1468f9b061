import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent

EXTRAS = {
    "scatter": ["torch-scatter>=2.1,<3"],
    "serve": ["fastapi>=0.115,<1", "uvicorn[standard]>=0.30,<1", "prometheus-client>=0.20,<1"],
    "ray": ["ray[data]>=2.50,<3"],
    "xlsx": ["openpyxl>=3.1,<4"],
    "reports": ["matplotlib>=3.8,<4"],
    "build": ["alt-profanity-check>=1.5,<2", "faker>=30", "psutil>=6"],
}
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
    package_data={"hf_offensive": ["py.typed", "pretrained/*", "*/assets/*", "*/*/assets/*"]},
    install_requires=[
        "accelerate>=1.16,<2",
        "anyascii>=0.3,<1",
        "confusable-homoglyphs>=3.3,<4",
        "datasets>=5.2,<6",
        "emoji>=2.14,<3",
        "evaluate>=0.4.6,<1",
        "filelock>=3.16",
        "huggingface-hub>=2.9,<3",
        "jinja2>=3.1,<4",
        "joblib>=1.4,<2",
        "nltk>=3.9,<4",
        "numpy>=2,<3",
        "onnx>=1.24,<2",
        "onnxruntime>=1.22,<2",
        "pandas>=2.2,<4",
        "pyarrow>=21",
        "pycld2>=0.42,<1",
        "regex>=2025.10.22",
        "rich>=13",
        "safetensors>=0.8,<1",
        "scikit-learn>=1.7,<2",
        "scipy>=1.13,<2",
        "spacy>=3.8,<4",
        "tokenizers>=0.23,<1",
        "torch>=2.13,<3",
        "tqdm>=4.66,<5",
        "transformers>=5.27,<6",
        "typer>=0.20,<1",
        "wordfreq>=3.1,<4",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["hf-offensive = hf_offensive.cli.main:main"]},
)
