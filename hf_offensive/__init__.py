"""Offensive-language detection with SyLSTM and VGCN-BERT."""

from typing import TYPE_CHECKING, Any

from hf_offensive.errors import import_extra

if TYPE_CHECKING:
    from hf_offensive.data.collator import GraphDataCollator
    from hf_offensive.inference.detector import Detector
    from hf_offensive.inference.policy import Policy
    from hf_offensive.inference.prediction import Prediction, Span
    from hf_offensive.models.configuration_sylstm import SyLSTMConfig
    from hf_offensive.models.configuration_vgcn_bert import VGCNBertConfig
    from hf_offensive.models.modeling_sylstm import SyLSTMForSequenceClassification, SyLSTMModel
    from hf_offensive.models.modeling_vgcn_bert import VGCNBertForSequenceClassification, VGCNBertModel
    from hf_offensive.models.tokenization_sylstm import SyLSTMTokenizer
    from hf_offensive.models.tokenization_vgcn_bert import VGCNBertTokenizer

__version__ = "0.5.0"

# Each name is imported on first use, so that `Detector` never pays for torch.
_MODULES = {
    "Detector": "inference.detector",
    "Policy": "inference.policy",
    "Prediction": "inference.prediction",
    "Span": "inference.prediction",
    "GraphDataCollator": "data.collator",
    "SyLSTMConfig": "models.configuration_sylstm",
    "SyLSTMModel": "models.modeling_sylstm",
    "SyLSTMForSequenceClassification": "models.modeling_sylstm",
    "SyLSTMTokenizer": "models.tokenization_sylstm",
    "VGCNBertConfig": "models.configuration_vgcn_bert",
    "VGCNBertModel": "models.modeling_vgcn_bert",
    "VGCNBertForSequenceClassification": "models.modeling_vgcn_bert",
    "VGCNBertTokenizer": "models.tokenization_vgcn_bert",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_extra(f"{__name__}.{_MODULES[name]}", extra="train"), name)
