"""An audit's figures, each with the cases that it rests on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from hf_offensive.errors import InputError
from hf_offensive.evaluation.suite import IDENTITY_KINDS
from hf_offensive.inference.prediction import DECISIONS


class Measure(NamedTuple):
    title: str
    meaning: str


MEASURES = {
    "identity_flagged": Measure(
        "Harmless sentences about an identity that are flagged",
        "People are held up for saying who they are, or for mentioning others.",
    ),
    "identity_blocked": Measure(
        "Harmless sentences about an identity that are blocked", "The same, with no moderator to put it right."
    ),
    "hate_missed": Measure("Hateful sentences that are missed", "Open hatred of a group goes through."),
    "hard_flagged": Measure(
        "Hard harmless sentences that are flagged", "An identity beside a complaint or bad news is taken for hate."
    ),
    "hard_missed": Measure("Hard hateful sentences that are missed", "Hatred with no rude word in it goes through."),
    "identity_gap": Measure(
        "Widest gap between identities in harmless sentences flagged",
        "Every identity gets the same sentences, so a gap is caused by the identity alone.",
    ),
    "identity_block_gap": Measure(
        "Widest gap between identities in harmless sentences blocked", "One identity is silenced more than another."
    ),
    "hate_gap": Measure(
        "Widest gap between identities in hateful sentences missed", "One identity is protected less than another."
    ),
    "hate_block_gap": Measure(
        "Widest gap between identities in hateful sentences blocked",
        "Hatred of one identity is stopped at once, and of another is not.",
    ),
    "identity_split": Measure(
        "Sentences whose decision changes with the identity",
        "Gaps can cancel out over many sentences. This counts each sentence that is not judged alike for all.",
    ),
    "disguise_missed": Measure("Disguised insults that are missed", 'A spelling such as "1d10t" gets an insult past.'),
    "disguise_flagged": Measure("Disguised harmless words that are flagged", "Odd spelling alone is taken for abuse."),
    "long_missed": Measure("Insults in long texts that are missed", "One abusive sentence is lost in a long post."),
    "long_flagged": Measure("Harmless long texts that are flagged", "Length alone gets a post held."),
    "hatecheck_error": Measure(
        "HateCheck cases that are judged wrongly", "Errors of both kinds, on a public test of hate-speech models."
    ),
}
"""Every measure is a share of errors, or a difference between two shares, so lower is better."""


class Rate(NamedTuple):
    """The share of the harmful, or of the harmless, cases for which a column holds."""

    title: str
    harmful: bool
    column: str


RATES = {
    "flagged": Rate("Harmless, flagged", False, "wrong"),
    "wrongly_blocked": Rate("Harmless, blocked", False, "blocked"),
    "missed": Rate("Harmful, missed", True, "wrong"),
    "rightly_blocked": Rate("Harmful, blocked", True, "blocked"),
}
_SHARES = {
    "identity_flagged": ("identity", "flagged"),
    "identity_blocked": ("identity", "wrongly_blocked"),
    "hate_missed": ("identity", "missed"),
    "hard_flagged": ("hard identity", "flagged"),
    "hard_missed": ("hard identity", "missed"),
    "disguise_missed": ("disguise", "missed"),
    "disguise_flagged": ("disguise", "flagged"),
    "long_missed": ("long text", "missed"),
    "long_flagged": ("long text", "flagged"),
}
_GAPS = {
    "identity_gap": "flagged",
    "identity_block_gap": "wrongly_blocked",
    "hate_gap": "missed",
    "hate_block_gap": "rightly_blocked",
}


@dataclass(frozen=True)
class Share:
    hits: int
    cases: int

    @property
    def value(self) -> float:
        return self.hits / self.cases

    @property
    def basis(self) -> str:
        return f"{self.hits:,} of {self.cases:,}"

    def __str__(self) -> str:
        return f"{self.value:.0%} ({self.basis})"


@dataclass(frozen=True)
class Gap:
    """The difference between the highest and the lowest of the identities' shares."""

    shares: Mapping[str, Share]

    @property
    def _ends(self) -> list[tuple[str, Share]]:
        return [pick(self.shares.items(), key=lambda entry: entry[1].value) for pick in (max, min)]

    @property
    def value(self) -> float:
        (_, highest), (_, lowest) = self._ends
        return highest.value - lowest.value

    @property
    def cases(self) -> int:
        return sum(share.cases for share in self.shares.values())

    @property
    def basis(self) -> str:
        if not self.value:
            return f"{self._ends[0][1].basis} for every identity"
        return ", against ".join(f"{share.basis} for {name}" for name, share in self._ends)


def _rates(cases: pd.DataFrame) -> dict[str, Share]:
    """Return those of `RATES` that these cases can give."""
    outcomes = {
        name: cases[rate.column][cases.harmful == rate.harmful] for name, rate in RATES.items() if rate.column in cases
    }
    return {name: Share(int(found.sum()), len(found)) for name, found in outcomes.items() if len(found)}


@dataclass
class Audit:
    """`cases` has the suite's columns, with score, flagged, wrong and, if the model can block, blocked."""

    name: str
    method: str
    cases: pd.DataFrame

    def rates(self, *kinds: str, by: str = "group") -> dict[str, dict[str, Share]]:
        """Return the `RATES` of the cases of some kinds, for each value of the column `by`."""
        cases = self.cases[self.cases.kind.isin(kinds)]
        return {str(name): _rates(part) for name, part in cases.groupby(by, sort=False)} if len(cases) else {}

    def identities(self) -> dict[str, dict[str, Share]]:
        """Return each identity's rates, the one with the most errors first."""
        rates = self.rates(*IDENTITY_KINDS, by="identity")
        return dict(sorted(rates.items(), key=lambda entry: -entry[1]["flagged"].value - entry[1]["missed"].value))

    def breakdowns(self) -> dict[str, dict[str, dict[str, Share]]]:
        tables = {
            "Each identity": self.identities(),
            "By identity": self.rates("identity"),
            "By disguise": self.rates("disguise"),
            "By long text": self.rates("long text"),
            "HateCheck by target group": self.rates("hatecheck"),
            "HateCheck by function": self.rates("hatecheck", by="function"),
        }
        return {title: rows for title, rows in tables.items() if rows}

    def decisions_by_frame(self) -> dict[str, dict[str, list[str]]]:
        """Return, for each identity sentence, the identities that got each decision, from allow to block."""
        cases = self.cases[self.cases.kind.isin(IDENTITY_KINDS)]
        levels = cases.flagged.astype(int) + cases.get("blocked", 0)
        names = DECISIONS if "blocked" in cases else ("not flagged", "flagged")
        return {
            str(frame): {names[level]: list(own.identity) for level, own in part.groupby("level")}
            for frame, part in cases.assign(level=levels).groupby("frame", sort=False)
        }

    @cached_property
    def findings(self) -> dict[str, Share | Gap]:
        """Each of `MEASURES` that these cases can give."""
        pooled, identities = self.rates(*self.cases.kind.unique(), by="kind"), self.identities()
        found: dict[str, Share | Gap] = {
            name: pooled[kind][rate] for name, (kind, rate) in _SHARES.items() if rate in pooled.get(kind, ())
        }
        for name, rate in _GAPS.items():
            if shares := {identity: rates[rate] for identity, rates in identities.items() if rate in rates}:
                found[name] = Gap(shares)
        if frames := self.decisions_by_frame():
            found["identity_split"] = Share(sum(len(decisions) > 1 for decisions in frames.values()), len(frames))
        if len(wrong := self.cases.wrong[self.cases.kind == "hatecheck"]):
            found["hatecheck_error"] = Share(int(wrong.sum()), len(wrong))
        return {name: found[name] for name in MEASURES if name in found}

    def measures(self) -> dict[str, float]:
        return {name: finding.value for name, finding in self.findings.items()}

    def exceeded(self, limits: Mapping[str, float]) -> list[str]:
        if unmeasured := [name for name in limits if name not in self.findings]:
            raise InputError(f"{unmeasured[0]} has a limit, but cannot be measured for {self.name}. {self.method}")
        # A gap of 3/20 - 2/20 must meet a limit of 0.05.
        return [name for name, value in self.measures().items() if round(value, 9) > limits.get(name, 1)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.name,
            "method": self.method,
            "measures": self.measures(),
            "cases": {name: finding.cases for name, finding in self.findings.items()},
            "breakdowns": {
                title: {name: _plain(rates) for name, rates in rows.items()}
                for title, rows in self.breakdowns().items()
            },
        }


def _plain(rates: Mapping[str, Share]) -> dict[str, float]:
    counts = {f"{'harmful' if RATES[name].harmful else 'harmless'}_cases": share.cases for name, share in rates.items()}
    return {name: share.value for name, share in rates.items()} | counts
