"""HoloDeck's side of the peer benchmark. Arguments: DOCS QUERIES EMBEDDINGS_URL."""

import asyncio
import json
import logging
import sys
import time
import urllib.request
from pathlib import Path

import litellm  # noqa: F401 (it points tiktoken at a bundled vocabulary, so nothing is downloaded)
import markitdown  # noqa: F401 (imports are not part of the measure)
from holodeck.models.tool import HierarchicalDocumentToolConfig
from holodeck.tools.hierarchical_document_tool import HierarchicalDocumentTool

docs, queries, url = sys.argv[1:]
logging.disable(logging.INFO)


class Stopwatch:
    """Measures all but the time spent in the embedder."""

    def __init__(self) -> None:
        self.wall, self.cpu = time.perf_counter(), time.process_time()

    def read(self) -> dict[str, float]:
        return {"Wall": time.perf_counter() - self.wall, "CPU": time.process_time() - self.cpu}

    async def generate_embeddings(self, texts: list[str]) -> list[list[float]]:
        pause = Stopwatch()
        request = urllib.request.Request(url + "/embeddings", json.dumps({"input": texts}).encode())
        with urllib.request.urlopen(request) as reply:
            vectors = [item["embedding"] for item in json.load(reply)["data"]]
        paused = pause.read()
        self.wall += paused["Wall"]
        self.cpu += paused["CPU"]
        return vectors


async def main() -> None:
    config = HierarchicalDocumentToolConfig(
        name="docs", description="docs", source=docs, search_mode="keyword", contextual_embeddings=False
    )
    tool = HierarchicalDocumentTool(config)
    watch = Stopwatch()
    tool.set_embedding_service(watch)
    await tool.initialize()
    ingest = watch.read()

    texts = [json.loads(line)["text"] for line in Path(queries).read_text().splitlines()]
    watch = Stopwatch()
    tool.set_embedding_service(watch)
    results = [await tool.search(text) for text in texts]
    search = watch.read()
    found = [[Path(hit.source_path).stem for hit in hits] for hits in results]
    print(json.dumps({"Ingest": ingest, "Search": search, "Found": found}))


asyncio.run(main())
