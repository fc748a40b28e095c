"""Calls the graders that an agent file names."""

from __future__ import annotations

import importlib
import os
import sys
import types
from typing import Any, Callable

wait: Callable[[Any], Any]  # given by the bridge


class GraderContext(types.SimpleNamespace):
    """The turn to grade."""


class GraderResult:
    """A verdict."""

    def __init__(self, score: float, passed: bool | None = None, reason: str | None = None, details: Any = None) -> None:
        self.score, self.passed, self.reason, self.details = score, passed, reason, details


# Graders written for HoloDeck import these two names from it. They run without it.
package = ""
for part in ("holodeck", "lib", "test_runner", "code_grader"):
    package = f"{package}.{part}".lstrip(".")
    sys.modules[package] = types.ModuleType(package)
vars(sys.modules[package]).update(GraderContext=GraderContext, GraderResult=GraderResult)
sys.path.insert(0, os.getcwd())


def handle(request: dict[str, Any]) -> Any:
    module, name = request["grader"].split(":")
    grader = getattr(importlib.import_module(module), name)
    if not callable(grader):
        raise TypeError(f"{name} is not a function")
    turn = request["turn"]
    if turn is None:  # only the import was wanted
        return None
    turn["tool_invocations"] = tuple(types.SimpleNamespace(**{"error": None, **call}) for call in turn["tool_invocations"])
    turn["retrieval_context"] = turn["retrieval_context"] and tuple(turn["retrieval_context"])
    turn["turn_config"] = turn["turn_config"] or {}
    verdict = wait(grader(GraderContext(**turn)))
    return vars(verdict) if isinstance(verdict, GraderResult) else verdict
