"""Compiles a Java class and calls its `execute()`. Asked questions, it only compiles."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from typing import TYPE_CHECKING

from .performing import Refusal, perform, request

if TYPE_CHECKING:
    from ..core import _folder
else:
    from core import _folder

_OUR_SOURCES = ("CustomJob.java", "RunJob.java")


def main(arguments: list[str]) -> None:
    path, resources = arguments
    classes, failure = _folder.path("classes"), _folder.path("java-failure.txt")
    class_path = os.pathsep.join(filter(None, (classes, os.environ.get("CLASSPATH"))))

    def load() -> str:
        name, root = _class_and_root(path)
        options = ["-encoding", "UTF-8", "-d", classes, "-cp", class_path, "-sourcepath", root]
        ours = [os.path.join(resources, source) for source in _OUR_SOURCES]
        os.makedirs(classes, exist_ok=True)
        done = subprocess.run(
            [_tool("javac"), *options, *ours, path], capture_output=True, errors="replace"
        )
        if done.returncode:
            raise Refusal(f"{path} does not compile.\n{done.stderr.strip()}")
        return name

    def play(name: str) -> str | None:
        if "questions" in request():
            return ""
        options = ["-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-cp", class_path]
        status = subprocess.call([_tool("java"), *options, "ocarina.RunJob", name, failure])
        if os.path.exists(failure):
            with open(failure, encoding="utf-8") as file:
                raise Refusal(f"{file.read()} ({path})")
        if status:
            raise Refusal(f"Java ended with status {status} while it ran {path}.")
        return None

    perform(load, play, path)


def _class_and_root(path: str) -> tuple[str, str]:
    """The class's full name, and the folder that its neighbours' packages start in."""
    with open(path, encoding="utf-8", errors="replace") as file:
        found = re.search(r"^[ \t]*package\s+([\w.]+)\s*;", file.read(), re.MULTILINE)
    folder, stem = os.path.split(os.path.splitext(path)[0])
    if not found:
        return stem, folder
    return f"{found[1]}.{stem}", folder.removesuffix(os.sep + found[1].replace(".", os.sep))


def _tool(name: str) -> str:
    home = os.environ.get("JAVA_HOME")
    found = (home and shutil.which(name, path=os.path.join(home, "bin"))) or shutil.which(name)
    if not found:
        raise Refusal(
            f"The program {name} was not found. Install a JDK, and set JAVA_HOME or PATH "
            "under [environment] in config/main.ini."
        )
    return found
