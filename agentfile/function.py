"""Describes and calls the functions that an agent file names as tools."""

from __future__ import annotations

import importlib.util
import inspect
import os
import sys
import threading
import types
import typing
from typing import Any, Callable

wait: Callable[[Any], Any]  # given by the bridge
modules: dict[str, types.ModuleType] = {}
importing = threading.RLock()
TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object", type(None): "null"}


def load(path: str) -> types.ModuleType:
    with importing:
        if path not in modules:
            sys.path.append(os.path.dirname(path))  # for the modules beside it
            spec = importlib.util.spec_from_file_location(f"ferrule_tool_{len(modules)}", path)
            if spec is None or spec.loader is None:
                raise ImportError(f"{path} is not a .py file")
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            modules[path] = module
        return modules[path]


def schema_of(hint: Any) -> dict[str, Any]:
    """Return the JSON Schema for a type hint. One that JSON lacks accepts anything."""
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Literal:
        return {"enum": list(args)}
    if origin is typing.Union or origin is getattr(types, "UnionType", typing.Union):
        return {"anyOf": [schema_of(arg) for arg in args]}
    if origin is list and args:
        return {"type": "array", "items": schema_of(args[0])}
    return {"type": TYPES[origin]} if isinstance(origin, type) and origin in TYPES else {}


def describe(function: Callable[..., Any]) -> dict[str, Any]:
    scope = getattr(inspect.unwrap(function), "__globals__", {})
    parameters, takes_any = [], False
    for p in inspect.signature(function).parameters.values():
        takes_any = takes_any or p.kind is p.VAR_KEYWORD
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            continue
        try:
            hint = eval(p.annotation, scope) if isinstance(p.annotation, str) else p.annotation
        except Exception:  # a name that only type checkers import
            hint = Any
        parameters.append({"name": p.name, "schema": schema_of(hint), "optional": p.default is not p.empty})
    return {"doc": inspect.getdoc(function) or "", "parameters": parameters, "open": takes_any}


def handle(request: dict[str, Any]) -> Any:
    module = load(request["file"])
    function = getattr(module, request["function"], None)
    if "arguments" in request:
        return str(wait(function(**request["arguments"])))  # type: ignore[misc]
    if callable(function):
        return describe(function)
    own = [name for name, value in vars(module).items() if callable(value) and getattr(value, "__module__", "") == module.__name__]
    return {"missing": True, "functions": own}
