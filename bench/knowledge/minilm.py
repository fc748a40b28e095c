"""Serve all-MiniLM-L6-v2 as an OpenAI-compatible embeddings endpoint on loopback.

Usage: minilm.py PORT CACHE_FILE

Vectors are kept in CACHE_FILE, so each text is computed once.
Needs: onnxruntime "tokenizers<1" numpy huggingface_hub.
"""

import base64
import hashlib
import json
import sqlite3
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer

REPO = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256  # as the model was published


def model_file(name: str) -> str:
    cached = try_to_load_from_cache(REPO, name)
    return cached if isinstance(cached, str) else hf_hub_download(REPO, name)


class Model:
    def __init__(self, cache: str) -> None:
        self.tokenizer = Tokenizer.from_file(model_file("tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model_file("onnx/model.onnx"), options)
        self.lock = threading.Lock()
        self.db = sqlite3.connect(cache, check_same_thread=False, isolation_level=None, timeout=60)
        self.db.executescript(
            "PRAGMA journal_mode=wal; PRAGMA synchronous=off;"
            "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
        )

    def embed(self, text: str) -> bytes:
        key = hashlib.sha256(" ".join(text.split()).encode()).digest()  # the model ignores spacing
        with self.lock:
            row = self.db.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
        if row:
            return row[0]
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self.session.run(None, feed)[0][0].mean(axis=0)
        vector = (mean / np.linalg.norm(mean)).astype("<f4").tobytes()
        with self.lock:
            self.db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (key, vector))
        return vector


def serve(port: int, model: Model) -> None:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
            packed = request.get("encoding_format") == "base64"
            data = [
                {
                    "object": "embedding",
                    "index": i,
                    "embedding": base64.b64encode(v).decode() if packed else np.frombuffer(v, "<f4").tolist(),
                }
                for i, v in enumerate(map(model.embed, texts))
            ]
            usage = {"prompt_tokens": 0, "total_tokens": 0}
            body = json.dumps({"object": "list", "model": REPO, "data": data, "usage": usage}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]), Model(sys.argv[2]))
