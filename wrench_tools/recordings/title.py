"""What the text around a table's header says about its units and its rate."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.recordings.units import examples, factor_of, quantity_of

_WORDS = {
    "force": "force",
    "torque": "torque|moment",
    "length": "position|length|distance|translation",
    "angle": "angle|rotation|orientation|joint",
    "time": "time|timestamp",
}
QUANTITIES = tuple(_WORDS)
_GAP = r"[\s:=,;\"|]*"
_WORD = r"[^\W\d_°][^\s:=,;\"|()\[\]/]*|°"
_PLAIN = r"\d+(?:[.,]\d+)?(?:e\+?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:[.,'’ ]\d{3})+(?![\de])"  # 1,000 may be one, or a thousand
# In free text, these are more often a word or a name than a unit.
_TOO_COMMON = ("in", "ft", "n", "m", "dan", "kp", "mn", "nm")
_TOO_COMMON_TIMES = ("s", "h", "min", "us", "second", "days")

# As in "Sample time (ms): 10". That is the unit of the number, and maybe not of a column.
_SETTING = re.compile(r"[^\s\d]+[ ]?[:=,;\t][ ]*[-+]?\d[\d.,]*\s*(?:[,;]|$)")
# What loggers give as the unit of a force, although it cannot be converted as it stands.
_NO_FORCE = r"(?:kg|kilograms?|g|gf|grams?|oz|ounces?|counts|m?V|volts?)(?![\w/])"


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
        """Return the unit of "Force units: lbf", "torque in Nmm", "Force (kN)" or "Units: lbf"."""
        if quantity not in _WORDS:
            return ""
        subject, text = rf"(?<![a-z])(?:{_WORDS[quantity]})s?", self._with_pairs()
        for match in re.finditer(rf"{subject}[ _](?:units?){_GAP}(.*)", text, re.I):
            words = re.findall(_WORD, match[1])
            if unit := _leading_unit(quantity, words) or _leading_unit(quantity, words[1:]):
                return unit
            if words and not quantity_of(words[0]) and not self.number("Counts per Unit \\w+"):
                raise WrenchToolsError(
                    f"the title gives {words[0]!r} as the unit of {quantity}; known are "
                    f"{listed(examples(quantity))}. Give the right one with --units"
                )
        link = rf"(?:\s+(?:is |are )?in\s+|{_GAP}[\[(]?)"
        for rest in re.findall(rf"{subject}{link}(?=([^\W\d].*|°))", text, re.I):
            unit = _leading_unit(quantity, re.findall(_WORD, rest))
            is_a_word = unit == "in" and not re.match(r"in\s*([\]),;]|$)", rest)
            if unit and not is_a_word and not _SETTING.match(rest):
                return unit
        lists = re.findall(r"(?<!per )\b(?:units?|(?:values|data|all) in)\b(.*)", self.text, re.I)
        units = [unit for rest in lists for unit in _units_in(rest) if factor_of(quantity, unit)]
        units = [unit for unit in units if unit.lower() not in ("in", "ft")]
        units += [unit for rest in lists for unit in _listed(rest) if factor_of(quantity, unit)]
        return next(iter(units), "")

    def _with_pairs(self) -> str:
        """Return the text, with a line "name: value" for each name that has its value below."""
        lines = [line for line in self.text.splitlines() if line.strip()]
        for k in range(len(lines) - 1):
            if pairs := named_units(lines[k], lines[k + 1]):
                lines[k : k + 2] = "\n".join(pairs), ""
        return "\n".join(lines)

    def unknown_force_unit(self) -> str:
        """Return the word of "Force in kg" or "Units: counts"."""
        lead = r"(?:forces?|values|data|all)\s+(?:is |are )?in\s+|forces?\s*[\[(]|units?\s*[:=,;\t]"
        match = re.search(rf"(?<![a-z])(?:{lead})\s*({_NO_FORCE})", self.text, re.I)
        return match[1] if match and not self.number("Counts per Unit force") else ""

    def mentioned(self, quantity: str) -> str:
        """Return a unit other than SI that stands anywhere, unless it belongs to a number."""
        for unit in _units_in(self.text):
            is_common = unit.lower() in _TOO_COMMON + _TOO_COMMON_TIMES
            if factor_of(quantity, unit) not in (None, 1.0) and not is_common:
                return unit
        return ""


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


def _leading_unit(quantity: str, words: Sequence[str]) -> str:
    """A torque's unit may be two words, as in "N mm"."""
    starts = (" ".join(words[:count]) for count in (2, 1))
    return next((start for start in starts if factor_of(quantity, start)), "")


def _listed(text: str) -> Iterator[str]:
    """Yield the units that stand among units only. There, "in" and "ft" are not words."""
    for part in re.split(r"[,;\t|:=()\[\]]|/(?!s)|\band\b", text.strip().rstrip(".")):
        words = part.replace('"', " ").split()
        if "/" not in part and all(map(quantity_of, words)):
            is_a_word = len(words) > 1 and words[0].lower() == "in"
            yield from (unit for unit in _units_in(part) if not (is_a_word and unit == words[0]))


def _units_in(text: str) -> Iterator[str]:
    text = re.sub(rf"\d[ ]?({_WORD})", ";", text)
    for part in re.split(r"[,;\t\n|/]", text):
        words = re.findall(_WORD, part)
        while words:
            is_pair = words[0] != "in" and factor_of("torque", " ".join(words[:2]))
            unit, words = (" ".join(words[:2]), words[2:]) if is_pair else (words[0], words[1:])
            if quantity_of(unit):
                yield unit
