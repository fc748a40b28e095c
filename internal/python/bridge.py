"""Answers requests, one JSON object a line, with a script's handle function.

The first line of input is the script. See python.go for the other side.
"""

from __future__ import annotations

import json
import os
import queue
import sys
import threading
from collections.abc import Awaitable
from typing import Any, Callable

# The protocol gets private copies of the standard streams, so that print() and
# input() in someone's code cannot disturb it.
requests = os.fdopen(os.dup(0), "rb")
replies = os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)

lock = threading.Lock()
main_is_busy = threading.Lock()
for_main: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
loop: Any = None


def wait(value: Any) -> Any:
    """Return value, or what it gives when awaited on the one event loop."""
    global loop
    if not isinstance(value, Awaitable):
        return value
    import asyncio  # slow to import, and seldom needed

    with lock:
        if loop is None:
            loop = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, daemon=True).start()

    async def result() -> Any:
        return await value

    return asyncio.run_coroutine_threadsafe(result(), loop).result()


def explain(error: BaseException) -> str:
    import traceback

    text = f"{type(error).__name__}: {error}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename.startswith(os.getcwd()):
            return f"{text} ({os.path.relpath(frame.filename)}, line {frame.lineno})"
    return text


def answer(message: dict[str, Any], done: Callable[[], None] = lambda: None) -> None:
    try:
        result = script["handle"](message["request"])
        line = json.dumps({"id": message["id"], "result": result}, default=str, allow_nan=False)
    except BaseException as error:  # sys.exit() in someone's code ends only its call
        line = json.dumps({"id": message["id"], "error": explain(error)})
    done()
    with lock:
        replies.write(line.encode() + b"\n")
        replies.flush()


def listen() -> None:
    # Calls that do not overlap all run on the main thread, which signal
    # handlers and sqlite3 connections need.
    for line in requests:
        message = json.loads(line)
        if main_is_busy.acquire(blocking=False):
            for_main.put(message)
        else:
            threading.Thread(target=answer, args=(message,), daemon=True).start()
    if main_is_busy.locked():  # nobody is left to read its answer
        os._exit(1)
    for_main.put({})


script: dict[str, Any] = {"__name__": "ferrule_script", "wait": wait}
exec(compile(json.loads(requests.readline()), "<ferrule>", "exec"), script)
threading.Thread(target=listen, daemon=True).start()
while job := for_main.get():
    answer(job, main_is_busy.release)
