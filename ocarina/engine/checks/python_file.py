"""A user's Python file, as the checks read it: never imported."""

import ast
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from ocarina.kinds import Source
from ocarina.kinds.python.syntax import assigned_value, bound_name, parse, run_at_import
from ocarina.model.errors import ChordError
from ocarina.model.settings import Settings

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_CONDITIONS = (ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.TryStar, ast.Match, ast.For, ast.While)


class PythonFile:
    def __init__(self, path: str, tree: ast.Module) -> None:
        self.path = path
        self.tree = tree
        self.nodes = list(ast.walk(tree))

    @cached_property
    def top(self) -> list[ast.AST]:
        """What importing it executes."""
        return list(run_at_import(self.tree.body))

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}

    @cached_property
    def functions(self) -> dict[str, Function]:
        """Those defined at top level, by name."""
        found: dict[str, Function] = {}
        for node in self.top:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                found[node.name] = node
            elif isinstance(value := assigned_value(node, "shouldRun"), ast.Lambda):
                found["shouldRun"] = value
        return found

    @cached_property
    def live(self) -> list[ast.AST]:
        """All nodes but those that only a start from the shell reaches."""
        scopes = (node for node in self.top if isinstance(node, Function | ast.ClassDef))
        return list(dict.fromkeys([*self.top, *(n for scope in scopes for n in ast.walk(scope))]))

    @cached_property
    def texts(self) -> Counter[object]:
        """How often each literal is written."""
        return Counter(node.value for node in self.nodes if isinstance(node, ast.Constant))

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    def is_conditional(self, node: ast.AST) -> bool:
        """Whether it may be passed by, or its exception caught."""
        return any(
            isinstance(outer, _CONDITIONS)
            or (isinstance(outer, ast.With) and "suppress" in ast.unparse(outer.items[0]))
            for outer in self.above(node)
        )

    def is_sure_to_run(self, node: ast.AST) -> bool:
        """Whether it stands in `main` itself, under no condition."""
        scope = next((outer for outer in self.above(node) if isinstance(outer, Function)), None)
        return bool(scope) and scope is self.functions.get("main") and not self.is_conditional(node)

    def dotted(self, node: ast.AST) -> str:
        """The full name of `a.b.c`, seen through the file's imports. Empty for all else."""
        attributes = []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        if not isinstance(node, ast.Name) or node.id in self._shadowed:
            return ""
        return ".".join([self.imported.get(node.id, node.id), *reversed(attributes)])

    def calls(self) -> Iterator[tuple[str, ast.Call]]:
        return ((self.dotted(node.func), node) for node in self.live if isinstance(node, ast.Call))

    def mentions(self, dotted: str) -> bool:
        return dotted in self._mentioned

    def local_imports(self, folders: Sequence[str]) -> Iterator[str]:
        """The files that it imports from these folders, or by a relative import."""
        for node in self.live:
            roots = folders
            if isinstance(node, ast.Import):
                modules = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                package = node.module or ""
                modules = [package, *(f"{package}.{alias.name}" for alias in node.names)]
                if node.level:
                    roots = [os.path.normpath(self.path + "/.." * node.level)]
            else:
                continue
            for module in modules:
                if roots is folders and module.partition(".")[0] in sys.stdlib_module_names:
                    continue
                stems = (os.path.join(root, *filter(None, module.split("."))) for root in roots)
                paths = (stem + end for stem in stems for end in ("/__init__.py", ".py"))
                if path := next(filter(os.path.isfile, paths), None):
                    yield path

    @cached_property
    def imported(self) -> dict[str, str]:
        """What each imported name stands for."""
        meanings = {}
        for node in self.nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    name = bound_name(alias) or ""
                    meanings[name] = alias.name if alias.asname else name
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    meanings[alias.asname or alias.name] = f"{node.module}.{alias.name}"
        return meanings

    @cached_property
    def _shadowed(self) -> set[str]:
        """Imported names that also mean something else somewhere, so that neither is sure."""
        others = (node for node in self.nodes if not isinstance(node, ast.alias))
        return self.imported.keys() & {
            node.arg if isinstance(node, ast.arg) else bound_name(node) for node in others
        }

    @cached_property
    def _mentioned(self) -> set[str]:
        return set(map(self.dotted, self.nodes))


def read_python(path: str, settings: Settings) -> PythonFile | None:
    """None if it cannot be read, which discovery or loading reports."""
    source = Source(path, "", settings)
    try:
        return PythonFile(path, parse(source, source.content()))
    except (ChordError, OSError):
        return None
