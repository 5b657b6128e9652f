"""What the text around a table's header says about its units and its rate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.recordings.units import examples, factor_of, quantity_of

_SUBJECTS = {
    "force": "force",
    "torque": "torque|moment",
    "length": "position|length|distance|translation",
    "angle": "angle|rotation|orientation|joint",
    "time": "time|timestamp",
}
_GAP = r"[\s:=,;\"|]*"
_WORD = r"[^\W\d_°][^\s:=,;\"|()\[\]/]*|°"
_PLAIN = r"\d+(?:[.,]\d+)?(?:e\+?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:[.,'’ ]\d{3})+(?![\de])"  # 1,000 may be one, or a thousand
# In free text, these are more often a word or a name than a unit.
_TOO_COMMON = ("in", "ft", "dan", "kp", "mn", "h", "min", "us", "days")
# As in "Sample time (ms): 10". That is the unit of the number, and maybe not of a column.
_SETTING = r"(?![^\s\d]+ ?[:=,;\t] *[-+]?\d[\d.,]*\s*(?:[,;\n]|$))"
# What loggers give as the unit of a force, although it cannot be converted as it stands.
_NO_FORCE = (
    r"(?mi)(?:\b(?:forces?|values|data|all) (?:is |are )?in |\bforces? ?[\[(]|^\W*units? ?[:=,;\t])"
    r"\s*(kg|kilograms?|g|gf|grams?|oz|ounces?|counts|m?V|volts?)(?![\w/])"
)


@dataclass(frozen=True)
class Title:
    text: str

    def number(self, key: str) -> float | None:
        """Return the number of a line such as "Frequency = 1000"."""
        if not (match := re.search(rf"{key}{_GAP}({_GROUPED}|{_PLAIN})", self.text, re.I)):
            return None
        if re.fullmatch(_GROUPED, match[1]):
            raise WrenchToolsError(
                f"the title has {match[0]!r}. Write that number without thousands separators. "
                "If the mark is a decimal mark, add a zero at the end"
            )
        if not (value := float(match[1].replace(",", "."))):
            raise WrenchToolsError(f"the title says that {key} is 0")
        return value

    def unit(self, quantity: str) -> str:
        """Return the unit that the text states. One that cannot be applied is refused."""
        if quantity not in _SUBJECTS:
            return ""
        subject = rf"(?i)(?<![a-z])(?:{_SUBJECTS[quantity]})s?"
        keys = re.findall(rf"{subject}[ _]units?{_GAP}(.*)", self.text)
        link = rf"(?:\s+(?:is |are )?in\s+|{_GAP}[\[(]?)(?={_SETTING}([^\W\d].*|°))"
        lists = re.findall(r"(?i)(?<!per )\b(?:units?|(?:values|data|all) in)\b(.*)", self.text)
        stated = [each for rest in keys for each in (rest.strip(',;"'), next(_units_in(rest), ""))]
        for rest in re.findall(subject + link, self.text):
            stated += [unit for unit in _units_in(rest) if rest.startswith(unit)][:1]
        stated += [unit for rest in lists for unit in _units_in(rest)]
        if unit := next((each for each in stated if factor_of(quantity, each)), ""):
            return unit
        words = [word for rest in keys for word in re.findall(_WORD, rest)[:1]]
        words += re.findall(_NO_FORCE, self.text) if quantity == "force" else []
        unknown = [word for word in words if quantity_of(word) in ("", "acceleration")]
        if unknown and not self.number(r"Counts per Unit \w+"):
            raise WrenchToolsError(
                f"the text gives {unknown[0]!r} as the unit of {quantity}. Give the right one with "
                f"--units; known are {listed(examples(quantity))}"
            )
        if quantity in ("force", "torque") and (unit := self.mentioned(quantity)):
            raise WrenchToolsError(
                f"the text mentions {unit}, but does not say which numbers have that unit. Give "
                f"the {quantity}'s unit: --units '{unit}' or --units '{examples(quantity)[0]}'"
            )
        return ""

    def mentioned(self, quantity: str) -> str:
        """Return a unit other than SI that stands anywhere, unless it belongs to a number."""
        units = (unit for unit in _units_in(self.text) if unit.lower() not in _TOO_COMMON)
        return next((unit for unit in units if factor_of(quantity, unit) not in (None, 1)), "")


def named_units(above: str, below: str) -> list[str]:
    """Return "Force unit: lbf" and so on, for "Force unit,Torque unit" above "lbf,lbf-in"."""
    names, values = (
        [cell.strip('#%" ') for cell in re.split(r"[,;\t|]", line.rstrip(",;\t|\r\n "))]
        for line in (above, below)
    )
    has_names = [any(re.search(r"(?i)[ _]units?$", c) for c in row) for row in (names, values)]
    if has_names != [True, False] or len(names) != len(values) or any(map(quantity_of, names)):
        return []
    return [f"{name}: {value}" for name, value in zip(names, values, strict=True)]


def _units_in(text: str) -> Iterator[str]:
    """A torque's unit may be two words. "in" and "ft" are units only among other units."""
    text = re.sub(rf"\d ?({_WORD})|\w+/s\b", ";", text)
    for part in re.split(r"[,;\t\n|/:=()\[\]]|\band\b", text):
        words = re.findall(_WORD, part)
        is_list = all(map(quantity_of, words)) and (words[:1] != ["in"] or len(words) == 1)
        while words:
            is_pair = words[0] != "in" and factor_of("torque", " ".join(words[:2]))
            unit, words = (" ".join(words[:2]), words[2:]) if is_pair else (words[0], words[1:])
            if quantity_of(unit) and (is_list or unit.lower().strip(".") not in ("in", "ft")):
                yield unit
