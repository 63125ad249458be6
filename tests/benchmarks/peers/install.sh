#!/usr/bin/env bash
# install.sh FOLDER: installs the peers there, unless this very script has done so before.
# Needs micromamba on PATH (promptfoo wants a recent Node.js), python3 and about 2 GB.
set -euo pipefail
cmp --silent "$0" "$1/installed" && exit

micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$1/node" nodejs=24
# Their install scripts download browsers and send analytics.
PATH=$1/node/bin:$PATH npm install --prefix "$1" --ignore-scripts --no-audit --no-fund \
  --loglevel error promptfoo@0.126 botium-core@1.15
python3 -m venv "$1/python"
"$1/python/bin/pip" install --quiet --disable-pip-version-check 'deepeval==4.3.*' aiohttp
cp "$0" "$1/installed"
