"""Reading the YAML files that people type, and writing files so that a failure loses nothing."""

import math
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from wrench_tools.errors import WrenchToolsError, listed, suggestion

MAX_YAML_BYTES = 2**20
_MOST_VALUES, _CHARACTERS_A_VALUE = 100_000, 200


class LimitedComposer(yaml.composer.Composer):
    """Counts the values while it reads. An alias counts as all that it stands for."""

    _count = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        before = self._count
        node: Any = super().compose_node(parent, index)
        if hasattr(node, "size"):  # this is an alias
            self._count += node.size
        elif node.end_mark is None:
            raise WrenchToolsError("an alias stands inside its own anchor")
        else:
            self._count += 1 + len(node.value) // _CHARACTERS_A_VALUE
            node.size = self._count - before
        if self._count > _MOST_VALUES:
            raise WrenchToolsError(
                f"the file has more than {_MOST_VALUES:,} values, with its aliases written out"
            )
        return node


class _TextLoader(LimitedComposer, yaml.BaseLoader):
    """Leaves each value as text, since YAML 1.1 misreads 200e9 and 010, and refuses repeats."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str) and key.value in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats {key.value!r}")
            seen.add(key.value if isinstance(key.value, str) else None)
        return super().construct_mapping(node, deep)


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Start the message of any error in this block with the file's name."""
    try:
        yield
    except OSError as error:
        raise WrenchToolsError(f"{path}: {error.strerror or error}") from error
    except UnicodeError as error:
        raise WrenchToolsError(f"{path} cannot be read as text") from error
    except WrenchToolsError as error:
        raise WrenchToolsError(f"{path}: {error}") from error


def expanded(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # Path's own raises RuntimeError, as for ~$run.csv


def decoded(data: bytes) -> tuple[str, str]:
    """Return the text in UTF-8, UTF-16 or Windows-1252, and the name of its encoding."""
    from bs4.dammit import UnicodeDammit  # only the verbs that read a file pay for this import

    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def read_yaml(path: str | Path, loader: Any = _TextLoader, most: int = MAX_YAML_BYTES) -> Any:
    with expanded(path).open("rb") as stream:
        data = stream.read(most + 1)
    if len(data) > most:
        raise WrenchToolsError(f"the file is larger than {most // 2**20} MB")
    try:
        return yaml.load(decoded(data)[0], loader)
    except yaml.MarkedYAMLError as error:
        where = f" in line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = str(error.problem).replace("character '\\t'", "a tab, in place of spaces,")
        hint = ". Replace the no-break spaces with plain ones" if b"\xc2\xa0" in data else ""
        raise WrenchToolsError(f"this is not valid YAML{where}: {problem}{hint}") from error
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, OverflowError) as error:
        raise WrenchToolsError(f"this is not valid YAML: {error}") from error


def fields(
    what: str, value: object, required: Collection[str], optional: Collection[str] = ()
) -> dict[str, Any]:
    """Return a mapping that has the required keys, in any letter case, and no unknown one."""
    if not isinstance(value, dict):
        raise WrenchToolsError(f"{what} must hold the fields {listed(required)}")
    known, found = [*required, *optional], {}
    for key, each in value.items():
        if key.lower() not in known:
            raise WrenchToolsError(f"{what} has no field {key!r}. {suggestion(key, known)}")
        if key.lower() in found:
            raise WrenchToolsError(f"{what} has {key!r} twice")
        found[key.lower()] = each
    if missing := [key for key in required if key not in found]:
        raise WrenchToolsError(f"{what} lacks {listed(missing)}")
    return found


def check_schema(value: object, schema: int) -> None:
    """Call this before `fields`, which would report a newer schema's fields as unknown."""
    if isinstance(value, dict) and number("schema", value.get("schema", schema)) != schema:
        raise WrenchToolsError(f"the schema is {value['schema']}; this version reads {schema}")


def number(what: str, value: object) -> float:
    try:
        result = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        result = math.nan
    if not abs(result) < 1e30:
        shown = repr(value) if isinstance(value, str | float) else f"a {type(value).__name__}"
        raise WrenchToolsError(
            f"{what} is {shown}; it must be a number, with a decimal point and no unit"
        )
    return result


def numbers(what: str, value: object, count: int | None = 3) -> list[float]:
    if not isinstance(value, list) or len(value) != (count or len(value) or 1):
        raise WrenchToolsError(f"{what} must be a list of {count or 'some'} numbers, as [0.1, …]")
    return [number(what, each) for each in value]


class Kind(NamedTuple):
    """A kind of file that a verb writes. `holds` tells by the content whether a file is one."""

    name: str
    holds: Callable[[Path], object]


def starts_with(pattern: bytes) -> Callable[[Path], object]:
    def matches(file: Path) -> object:
        with file.open("rb") as stream:
            return re.match(pattern, stream.read(MAX_YAML_BYTES))

    return matches


def _has_fields(*names: str) -> Callable[[Path], object]:
    def matches(file: Path) -> bool:
        with suppress(WrenchToolsError):
            content = read_yaml(file)
            return isinstance(content, dict) and set(names) <= {key.lower() for key in content}
        return False

    return matches


PAYLOAD = Kind("a payload file", _has_fields("schema", "frame", "mass", "com"))
ARM = Kind("an arm file", _has_fields("schema", "joints"))
GOAL = Kind("a trajectory's goal", _has_fields("trajectory"))
PNG = Kind("a PNG image", starts_with(rb"\x89PNG"))
URDF = Kind("a URDF", starts_with(rb"(?s)(?!.*<xacro:)(?=.*<robot\b).*<inertial\b"))


def check_output(
    path: str | Path, inputs: Iterable[str | Path | None], kind: Kind, *, force: bool
) -> None:
    """Refuse an output that is, holds or lies in one of the inputs, or that has no folder.

    Without `force`, also refuse to replace a file of another kind, unless it is empty.
    """
    with _writing(path) as target:
        for each in (_resolved(each) for each in inputs if each):
            same = target.exists() and os.path.exists(each) and target.samefile(each)
            in_a_bag = "metadata.yaml" in (each.name, target.name) and target.parent == each.parent
            if same or in_a_bag or each in (target, *target.parents) or target in each.parents:
                raise WrenchToolsError(f"the output {path} would overwrite the input {each}")
        if not target.parent.is_dir():
            raise WrenchToolsError(f"cannot write {path}: there is no folder {target.parent}")
        _check_plain(path, target)
        if not force and target.exists() and target.stat().st_size and not kind.holds(target):
            raise WrenchToolsError(
                f"{path} exists and is not {kind.name}. Choose another name, or replace the file "
                "with --force, or in Python with force=True"
            )


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a path to write a file or a folder at. It takes `path`'s place only on success."""
    with _writing(path) as target:
        _check_plain(path, target)
        with tempfile.TemporaryDirectory(prefix=".wrench-tools-", dir=target.parent) as folder:
            new = Path(folder, target.name)
            yield new
            if new.is_dir():  # a folder cannot be renamed onto a file
                target.unlink(missing_ok=True)
            elif target.exists():
                _copy_permissions(target, new)
            os.replace(new, target)


def save_yaml(path: str | Path, comment: str, content: object) -> None:
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=200)
    with replacing(path) as new:
        new.write_text(f"# {comment}\n{text}", "utf-8")


def _check_plain(path: str | Path, target: Path) -> None:
    if target.exists() and not target.is_file():
        raise WrenchToolsError(f"{path} exists and is no plain file, so it is not replaced")


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(OSError):  # some file systems have no permissions
        shutil.copymode(old, new)
    with suppress(OSError, AttributeError):  # only root may set the owner, and Windows has none
        os.chown(new, -1, old.stat().st_gid)
        os.chown(new, old.stat().st_uid, -1)


@contextmanager
def _writing(path: str | Path) -> Iterator[Path]:
    """Yield the full path, and turn an error of the system, such as a full disk, into ours."""
    try:
        yield _resolved(path)
    except OSError as error:
        raise WrenchToolsError(f"cannot write {path}: {error.strerror or error}") from error


def _resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(expanded(path)))  # Path.resolve raises RuntimeError
