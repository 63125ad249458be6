"""Other tools that test conversations, each in the fastest set-up that still uses its checks."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
INSTALLED = Path(os.environ.get("BOTCANARY_TOOLS", Path.home() / ".cache/botcanary-tools"), "peers")


def install():
    subprocess.run([HERE / "install.sh", INSTALLED], check=True)


def commands(url, at_once):
    """Each reads cases.json from the folder that it runs in."""
    env = [
        "env",
        f"BOT_URL={url}/chat",
        f"AT_ONCE={at_once}",
        f"NODE_PATH={INSTALLED / 'node_modules'}",
        "PROMPTFOO_CONFIG_DIR=.promptfoo",
        "PROMPTFOO_DISABLE_TELEMETRY=1",
        "PROMPTFOO_DISABLE_UPDATE=1",
        "PROMPTFOO_DISABLE_SHARING=1",
        "BOTIUM_ANALYTICS=false",
        "DEEPEVAL_TELEMETRY_OPT_OUT=1",
        # promptfoo reports to its makers that telemetry is off. As a proxy, the bot refuses that.
        f"https_proxy={url}",
        "no_proxy=127.0.0.1",
    ]
    node = [*env, INSTALLED / "node/bin/node"]
    return {
        "promptfoo": [
            *node,
            INSTALLED / "node_modules/.bin/promptfoo",
            *("eval", "--config", HERE / "with_promptfoo.cjs", "-j", str(at_once)),
            *("--no-cache", "--no-write", "--no-share", "--no-table", "--no-progress-bar"),
        ],
        "botium-core": [*node, HERE / "with_botium.cjs"],
        "DeepEval": [*env, INSTALLED / "python/bin/python", HERE / "with_deepeval.py"],
    }
