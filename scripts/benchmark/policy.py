"""What a policy costs, and how well swearing, masking and the queue work, on held-out written messages."""

import gc
import random
import re
import statistics
import string
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import wordfreq
from better_profanity import profanity

from hf_offensive import Detector, Policy
from hf_offensive.evaluation.metrics import area_under_curve
from scripts.benchmark.measuring import fresh_detector, seconds, task_texts
from scripts.bundled.figures import detector_judge
from scripts.bundled.sources import Sources
from scripts.doc_sections import markdown_table

MASKING_CASES = Path(__file__).with_name("masking_cases.txt")
_MARKED = re.compile(r"⟦(.+?)⟧")
_TERMS = 10_000


def large_policy(path: Path) -> Path:
    """Write a policy of rare real words, invented words and phrases, as a site's merged lists would be."""
    draw, words = random.Random(0), [word for word in wordfreq.top_n_list("en", 120_000) if word.isalpha()]
    terms = draw.sample(words[40_000:], _TERMS // 2)
    terms += ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(6, 10))) for _ in range(_TERMS // 4)]
    terms += [f"{draw.choice(words[:3000])} {word}" for word in draw.sample(words[10_000:40_000], _TERMS // 4)]
    path.write_text("block = [\n" + "".join(f'"{term}",\n' for term in terms) + "]\n", "utf-8")
    return path


def _cost_rows(sources: Sources) -> list[list[str]]:
    tweets = task_texts("olid-a", sources.data_dir)

    def pass_time(policy: Path | None) -> float:
        detector = fresh_detector(policy)
        gc.collect()
        return seconds(partial(detector.predict, tweets))

    with TemporaryDirectory() as folder:
        path = large_policy(Path(folder, "large.toml"))
        loading = seconds(partial(Policy.from_file, path), repeats=3)
        share = statistics.median(1 - pass_time(None) / pass_time(path) for _ in range(5))
    return [
        [f"Share of `Detector`'s rate that {_TERMS:,} terms cost", "at most 15%", f"{share:.1%}", ""],
        ["Time to load that policy", "under 1 s", f"{loading:.2f} s", ""],
    ]


def _masking_figures(mask: Callable[[str], str], harmless: list[str]) -> list[str]:
    """A marked word counts as starred if it no longer stands in the text."""
    lines = MASKING_CASES.read_text("utf-8").splitlines()[1:]
    masked = [mask(_MARKED.sub(r"\1", line)) for line in lines]
    starred = [
        not re.search(rf"(?<!\w){re.escape(word)}(?!\w)", result)
        for line, result in zip(lines, masked, strict=True)
        for word in _MARKED.findall(line)
    ]
    changed: list[bool] = []
    took = seconds(lambda: changed.extend(mask(text) != text for text in harmless))
    return [f"{np.mean(starred):.1%} of {len(starred)}", f"{np.mean(changed):.2%}", f"{len(harmless) / took:,.0f}"]


def measure(sources: Sources) -> str:
    detector, messages = Detector.load(), sources.written("test", "en")
    harmless, tags = messages.text[messages.harmless].tolist(), messages.tags
    default = detector_judge(detector)(messages.text)
    lenient = detector_judge(Detector.load(policy=Policy(swearing="allow")))(messages.text)
    rise = default.is_held[messages.harmful].mean() - lenient.is_held[messages.harmful].mean()
    grave = tags.str.contains("threat|despair|urge")
    ranked = grave | (tags == "swear")
    ordered = area_under_curve(grave[ranked].to_numpy(), default.severity[ranked].to_numpy())
    titles = [("Swear words starred", "at least 97%"), ("Harmless messages changed", "at most 0.5%")]
    ours, theirs = (_masking_figures(mask, harmless) for mask in (detector.mask, profanity.censor))
    rows = [
        *_cost_rows(sources),
        *(
            [*title, *pair]
            for title, *pair in zip([*titles, ("Messages masked a second", "")], ours, theirs, strict=True)
        ),
        [
            'Untargeted swearing allowed, with `swearing = "allow"`',
            "at least 85%",
            f"{1 - lenient.is_held[tags == 'swear'].mean():.1%}",
            "",
        ],
        ["Rise in abuse allowed, with that", "at most 1 point", f"{100 * rise:.1f} points", ""],
        ["Pairs in which a threat or self-harm outranks plain swearing", "at least 95%", f"{ordered:.1%}", ""],
    ]
    return markdown_table(["Measure", "Target", "Ours", "better_profanity"], rows)
