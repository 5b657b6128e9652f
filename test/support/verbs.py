"""Running a verb in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

from wrench_tools.cli.main import main


def run(*words):
    """Return the status, the output and the errors. A string holds several words; a path, one."""
    split = [w for each in words for w in (each.split() if isinstance(each, str) else [str(each)])]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        try:
            status = main(split)
        except SystemExit as exit:
            status = exit.code
    return status, out.getvalue(), errors.getvalue()


def text_of(*words):
    status, out, errors = run(*words)
    assert status == 0, errors
    return out


def json_of(*words):
    return json.loads(text_of(*words, "--json"))


def refusal_of(*words):
    status, out, errors = run(*words)
    assert (status, out) == (2, "")
    return errors
