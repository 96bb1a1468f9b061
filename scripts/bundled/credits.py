"""What the bundled models learned from, with each source's credit and terms, for their cards."""

from scripts import backbones

_BOTH = {
    "The written corpus": "Written and labelled by a language model for this project. Apache-2.0.",
    "OLID": "Zampieri et al., 2019. No licence is stated; the authors ask for a citation.",
    "Jigsaw toxic comments": "Jigsaw, 2018; Wulczyn et al., 2017. CC0; the comments are under Wikipedia's CC BY-SA.",
    "DynaHate": "Vidgen et al., 2021. MIT, by its author's statement.",
}
ENGLISH = _BOTH | {
    "HatemojiBuild": "Kirk et al., 2022. CC BY 4.0.",
    "HateXplain": "Mathew et al., 2021. MIT.",
    "Toxic Spans": "Pavlopoulos et al., 2021. CC0.",
    "Davidson et al., 2017": "MIT. Its text only, model-labelled.",
    "TweetEval": "Barbieri et al., 2020, which adds no restriction to its sources' own. Model-labelled.",
    "EDOS": "Kirk et al., 2023. CC0.",
    "Stormfront sentences": "de Gibert et al., 2018. CC BY-SA 3.0 ES.",
    "SBIC": "Sap et al., 2020. CC BY 4.0.",
    "ToxiChat": "Baheti et al., 2021. CC BY-SA 4.0.",
    "Wikipedia talk in context": "Pavlopoulos et al., 2020. Apache-2.0.",
    "ConvAbuse": "Cercas Curry et al., 2021. CC BY 4.0.",
    "GoEmotions": "Demszky et al., 2020. CC BY 4.0. Its text only, model-labelled.",
    "Aegis": "Ghosh et al., 2024. CC BY 4.0.",
    "AILuminate": "MLCommons, 2025. CC BY 4.0.",
    "RealToxicityPrompts": "Gehman et al., 2020. CC BY-SA 4.0. Model-labelled by Perspective.",
    "Statements about identities": "Model-labelled, from frames and a grammar that mirrors HateCheck's functions.",
    "Earlier releases": "The starting weights, and scores for the public text. 0.2.0 was distilled from teachers "
    f"built on {backbones.ROBERTA.name} (MIT) and {backbones.TOXIC_BERT.name} (Apache-2.0), partly over sentences "
    "written by SmolLM2-135M (Apache-2.0).",
    "Pretrained models": f"The embeddings draw on {backbones.MINILM.name} (Apache-2.0) and those two.",
    "The teacher": f"Built on {backbones.ROBERTA_BASE.name} (MIT). It labelled public text, and variations of "
    "the written messages.",
}
MULTILINGUAL = _BOTH | {
    "Jigsaw multilingual, validation": "Jigsaw, 2020. CC0 by a third party's account; the text is CC BY-SA.",
    "MLMA": "Ousidhoum et al., 2019. MIT, the repository's licence.",
    "Gold standard for toxicity in Spanish": "González-Bustamante and Rivera, 2024. CC BY 4.0.",
    "ToLD-Br": "Leite et al., 2020. CC BY-SA 4.0.",
    "GermEval 2018": "Wiegand et al., 2018. CC BY 4.0.",
    "GAHD": "Goldzycher et al., 2024. CC BY 4.0.",
    "Jigsaw in French": "Delaval et al., 2025. MIT, the repository's licence.",
    "Russian with distorted spelling": "Gorbunova, 2022. MIT.",
    "OffensEval 2020, Turkish": "Çöltekin, 2020. The annotations are CC BY 2.0.",
    "Arabic offensive comments": "Chowdhury et al., 2020. Apache-2.0, the repository's licence.",
    "COLD": "Deng et al., 2022. Apache-2.0, the repository's licence.",
    "BEEP!": "Moon et al., 2020. CC BY-SA 4.0.",
    "Korean curse detection": "2runo, 2020. MIT, the repository's licence.",
    "XED subtitles": "Öhman et al., 2020. CC BY 4.0. Model-labelled by the English model.",
    "Tatoeba": "Tatoeba's contributors. CC BY 2.0 FR. Taken to be harmless.",
    "LDNOOBW": "Shutterstock. CC BY 4.0. Only for choosing the vocabulary.",
    "Pretrained model": f"{backbones.MULTILINGUAL_MINILM.name} (Apache-2.0), cut to ten layers and fewer pieces.",
}
NOTES = (
    "The public sets' labels are the work of their publishers' annotators, unless they are called model-labelled.",
    "The written messages that measure this model and those that trained it come from one language model, so its "
    "errors on real traffic are likely to be higher.",
    "DynaHate and HateCheck share authors and style, so the HateCheck figures are optimistic.",
)
