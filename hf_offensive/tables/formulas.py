"""Keeping a user's text from running as a formula, in formats that cannot mark a cell as text."""

import re

from hf_offensive.tables.formats import Row

# An East Asian spreadsheet also runs the full-width signs, and some trim white space first.
_STARTS = frozenset("=+-@＝＋－＠ \t\r\n")
_OPERAND = r"(?:\d[\d.]*+|\$?[A-Za-z]{1,3}\$?\d++)"
_FORMULA = re.compile(
    rf"""\s*+(?:
        [=＝][\W_]*+\w
      | [-+@＋－＠](?:
            [-+(\ ]*+{_OPERAND}(?:[)\ ]*+[-+*/^&][-+(\ ]*+{_OPERAND})+[)\s]*+$  # a sum
          | \$?[A-Z]{{1,3}}\$?\d++\s*+$                                          # a cell
          | (?:[^(|!]*+.)*?[^(|!]*+(?:
                (?<=[\w.])\( | \(\s*+"                                           # a call
              | \|[^|!]*+![\w']                                                  # a command, through DDE
              | (?<=['\]])!\$?\w                                                 # another file's cell
            )
        )
    )""",
    re.VERBOSE | re.DOTALL,
)


def defuse(row: Row) -> int:
    """Put an apostrophe before each cell that a spreadsheet would run, and return how many there were.

    "@user hi", "-5" and "+1 to that" are not formulas, and stay as they are.
    """
    changed = 0
    for index, cell in enumerate(row):
        if cell and cell[0] in _STARTS and _FORMULA.match(cell):
            row[index] = f"'{cell}"
            changed += 1
    return changed
