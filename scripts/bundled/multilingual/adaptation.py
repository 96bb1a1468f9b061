"""The first training stage: the plain encoder learns the public sets, before its vocabulary is cut."""

from pathlib import Path

from tokenizers import Regex, normalizers
from transformers import AutoConfig, AutoModel, AutoTokenizer, set_seed

from hf_offensive import VGCNBertConfig, VGCNBertForSequenceClassification, VGCNBertTokenizer
from hf_offensive.data.cleaning_tables import build_multilingual_normalizer
from hf_offensive.data.corpus import Corpus
from hf_offensive.models.normalization_multilingual import UNSPACED
from hf_offensive.training.starting_models import Start, label_settings
from scripts.backbones import Backbone
from scripts.bundled.fitting import encoded, fit, save, start_rare
from scripts.bundled.labels import LABEL_SETTINGS, LABELS
from scripts.bundled.multilingual.mixture import first_mixture
from scripts.bundled.sources import Sources

# Two layers fewer than the backbone, which leaves a margin on the speed target and a fifth more training.
_LAYERS = 10
WINDOW = 128
# The cleaning sets each character of Chinese, and each mark, apart. The encoder knows them joined.
_NEEDLESS_SPACE = Regex(rf"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])| (?=[,.!?:;)،؟])|(?<=[(¿¡#]) ")


def _plain_encoder(backbone: Backbone) -> Start:
    folder = backbone.folder()
    encoder_config = AutoConfig.from_pretrained(folder, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    encoder_config.num_hidden_layers = min(_LAYERS, encoder_config.num_hidden_layers)
    config = VGCNBertConfig(
        encoder_config=encoder_config,
        num_graph_embeddings=0,
        max_seq_length=WINDOW,
        pooling="mean",
        dropout=0.1,
        **label_settings(Corpus({}, LABELS, multi_label=True)),
        **LABEL_SETTINGS,
    )
    model = VGCNBertForSequenceClassification(config)
    model.vgcn_bert.encoder.load_state_dict(AutoModel.from_pretrained(folder, config=encoder_config).state_dict())
    start_rare(model)
    tokenizer = VGCNBertTokenizer.from_backbone(
        AutoTokenizer.from_pretrained(folder), normalizer=build_multilingual_normalizer(), model_max_length=WINDOW
    )
    # The cleaning has already put the text in NFKC, which is all that the backbone's own normalizer does.
    tokenizer.backend_tokenizer.normalizer = normalizers.Replace(_NEEDLESS_SPACE, "")
    return model, tokenizer


def adapt(sources: Sources, backbone: Backbone, output: Path, scratch: Path) -> None:
    set_seed(0)
    model, tokenizer = _plain_encoder(backbone)
    # Fixed embeddings keep the languages aligned, and the words that training never sees.
    model.get_input_embeddings().requires_grad_(False)
    data = encoded(first_mixture(sources), tokenizer)
    fit(
        (model, tokenizer),
        data,
        scratch,
        num_train_epochs=1,
        per_device_train_batch_size=40,
        learning_rate=1.2e-4,
        warmup_steps=0.04,
        lr_scheduler_type="cosine_with_min_lr",
        lr_scheduler_kwargs={"min_lr_rate": 0.4},
        save_steps=400,
        logging_steps=100,
    )
    save((model, tokenizer), output)
