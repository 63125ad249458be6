"""llama.cpp's OpenAI-compatible server, with SmolLM2.

These models are near chance as judges: assert on protocol and shape, never on a verdict.
"""

import pytest

from tests.real.programs import TOOLS, Server, skip_without


class LlamaServer(Server):
    api_key = "llama-test-key"

    def __init__(self):
        super().__init__()
        self.base_url = f"{self.url}/v1"

    def start(self, size="360m", *arguments):
        """Serves "360m" or "135m" as `self.model`, in place of what it served before.

        `arguments` go to llama-server, such as "--embeddings", "--pooling", "mean".
        """
        self.model = f"smollm2-{size}"
        weights = TOOLS / f"{self.model}.gguf"
        if not weights.exists():
            skip_without(weights.name)
        self.launch(
            "llama-server",
            *("--model", weights, "--alias", self.model, "--api-key", self.api_key),
            *("--host", "127.0.0.1", "--port", self.port),
            # With more threads it crawls whenever another test takes one of the cores.
            *("--threads", 1, "--parallel", 1, "--ctx-size", 4096),
            *("--jinja", "--offline", "--no-webui"),
            *arguments,
            ready="/health",
        )


@pytest.fixture
def llama_server():
    """A llama-server to `start("360m")`, and again with "135m"; `.base_url`, `.api_key`."""
    with LlamaServer() as server:
        yield server
