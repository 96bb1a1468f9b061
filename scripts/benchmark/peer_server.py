"""Our server with int8 toxic-bert behind it, for comparison. Its one argument is the port."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_offensive import Detector, Prediction
from hf_offensive.serving.app import create_app
from hf_offensive.serving.launch import serve_app
from hf_offensive.serving.settings import ServerSettings
from scripts.peers import ToxicBert

_peer = ToxicBert("int8")


class PeerDetector(Detector):
    """It answers only short requests. The side process would open the bundled model."""

    def predict(self, texts: Sequence[str], **_: Any) -> list[Prediction]:  # type: ignore[override]
        return self.rule().decide(np.tile(_peer(texts)[:, None], len(self.labels)))


if __name__ == "__main__":
    serve_app(create_app(PeerDetector.load("english")), ServerSettings(), host="127.0.0.1", port=int(sys.argv[1]))
