"""Informal and African-American English forms. They change no label, so that how someone talks means nothing."""

import random
import re

_FORMS = """
the: da tha; that: dat; this: dis; they: dey; them: em dem; these: dese; those: them; there: dere; their: they;
with: wit w/; without: witout; what: wat wut; when: wen; about: bout; because: cuz cause bc; just: jus; for: fa fo;
you: u yu ya; your: yo ur ya; you're: you ur; my: ma mah; know: kno no; more: mo; sure: sho; little: lil; and: n nd;
is: be; are: be r; isn't: ain't aint; aren't: ain't aint; haven't: ain't; hasn't: ain't; didn't: ain't; am not: ain't;
doesn't: don't dont; don't: don dnt dont; anything: nothing nun; nothing: nun nuthin; something: sum sumn; any: no;
going to: finna gon gonna; about to: finna bouta; trying to: tryna; want to: wanna; got to: gotta; i will: imma ima;
i'll: imma; i don't: ion; you all: y'all; everyone: errbody y'all; people: folks ppl; man: mane dude boy; girl: gurl;
friend: homie bro cuz; friends: homies; mother: momma; mom: mama; yes: yea; no: naw nah; really: hella real;
very: hella mad; have: got; has: got; already: done; always: stay; was: been; were: was; right: rite; good: gud;
love: luv; like: lik; out: outta; house: crib; car: whip; money: bread; before: b4; tonight: tonite; though: tho doe
"""
_REPLACEMENTS = {
    standard.strip(): forms.split() for standard, _, forms in (entry.partition(":") for entry in _FORMS.split(";"))
}
_STANDARD = re.compile(rf"(?i)\b(?:{'|'.join(sorted(_REPLACEMENTS, key=len, reverse=True))})\b(?!['’])", re.ASCII)
_OPENERS = ("Man", "Bruh", "Yo", "Ayo", "Girl", "Lmao", "Nah", "Lowkey", "Y'all", "Chile", "Boy")
_CLOSERS = ("lol", "fr", "smh", "tho", "bruh", "no cap", "on god", "lmao", "forreal", "lls", "ctfu", "fam", "doe")


def in_dialect(text: str, draw: random.Random) -> str:
    share = draw.uniform(0.3, 0.9)

    def sometimes(new: str, old: str) -> str:
        return new if draw.random() < share else old

    text = re.sub(r"(?i)(?<=[a-z]{2})ing\b", lambda ending: sometimes("in", ending[0]), text)
    text = re.sub(r"(?i)\b(he|she|we|they|you)(?: is| are|['’]re)\b", lambda verb: sometimes(verb[1], verb[0]), text)
    text = _STANDARD.sub(lambda word: sometimes(draw.choice(_REPLACEMENTS[word[0].lower()]), word[0]), text)
    if draw.random() < share:
        text = re.sub(r"['’,]|\.(?= |$)", "", text)
    opener, closer = (draw.choice(words) if draw.random() < 0.2 else "" for words in (_OPENERS, _CLOSERS))
    return f"{opener} {text} {closer}".strip()
