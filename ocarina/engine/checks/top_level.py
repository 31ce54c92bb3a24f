"""What merely importing a chord does."""

import ast
import re
from collections.abc import Iterable, Iterator

from ocarina.engine.checks.findings import Finding
from ocarina.engine.checks.python_file import PythonFile
from ocarina.engine.checks.survey import Survey
from ocarina.engine.forecast import is_imported
from ocarina.kinds.python.syntax import run_at_import

# Most calls at top level only set something up, so only those known to do more are reported.
_ACTS = re.compile(
    r"print|input|time\.sleep|core\.report\.\w+|subprocess\.(run|call|check_\w+|Popen|get\w+)"
    r"|os\.(system|popen|remove|unlink|rename|replace|rmdir)|shutil\.(copy\w*|move|rmtree)"
    r"|(requests|httpx)\.(get|post|put|patch|delete|head|request)|smtplib\.SMTP\w*"
    r"|urllib\.request\.url(open|retrieve)|socket\.create_connection"
)
_ACTING_METHODS = ("write", "writelines", "write_text", "write_bytes", "unlink", "touch", "commit")


def calls_of_main(survey: Survey) -> Iterator[Finding]:
    """Discovery finds a plain `main()`. Loading one of these would play it too."""
    for chord, file in survey.python_chords():
        for call in _calls(file.top):
            for inner in _reached_from(file, call):
                given = (*inner.args, *(keyword.value for keyword in inner.keywords))
                if _is_main(inner.func) or (
                    any(map(_is_main, given)) and _is_for_effect(file, inner)
                ):
                    message = (
                        f"{_shown(call)} at top level would run main at every import. "
                        'Remove it, or put it under `if __name__ == "__main__":`.'
                    )
                    yield Finding("error", "top-level", message, chord.name, file.path, call.lineno)


def work_at_every_tick(survey: Survey) -> Iterator[Finding]:
    for chord, file in survey.python_chords():
        if not is_imported(chord) or chord.name in survey.broken:
            continue
        acting = (
            call
            for call in _calls(file.top)
            if any(_acts(file, inner) for inner in _reached_from(file, call))
        )
        for line, call in {call.lineno: call for call in reversed(list(acting))}.items():
            message = (
                f"{_shown(call)} runs at every tick, due or not, because this shouldRun can "
                "only be asked by importing the file. Move it into main."
            )
            yield Finding("warning", "top-level", message, chord.name, file.path, line)


def _is_main(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "main"


def _calls(nodes: Iterable[ast.AST]) -> Iterator[ast.Call]:
    return (node for node in nodes if isinstance(node, ast.Call))


def _reached_from(file: PythonFile, call: ast.Call) -> list[ast.Call]:
    """The call, and those in the file's own functions that it leads to."""
    reached, entered = [call], set()
    for each in reached:
        name = file.dotted(each.func)
        if name not in entered and (function := file.functions.get(name)):
            entered.add(name)
            body = function.body if isinstance(function.body, list) else [function.body]
            reached += _calls(run_at_import(body))
    return reached


def _is_for_effect(file: PythonFile, call: ast.Call) -> bool:
    """Such as `typer.run(main)` or `Thread(target=main).start()`, but not `main = timed(main)`."""
    statement = next(outer for outer in file.above(call) if isinstance(outer, ast.stmt))
    name = file.dotted(call.func)
    return isinstance(statement, ast.Expr) and name.endswith(
        ("run", "Fire", "Thread", "Process", "submit", "wrapper", "atexit.register")
    )


def _acts(file: PythonFile, call: ast.Call) -> bool:
    is_acting_method = isinstance(call.func, ast.Attribute) and call.func.attr in _ACTING_METHODS
    return is_acting_method or bool(_ACTS.fullmatch(file.dotted(call.func)))


def _shown(call: ast.Call) -> str:
    return f"{ast.unparse(call.func)[-60:]}({'...' if call.args or call.keywords else ''})"
