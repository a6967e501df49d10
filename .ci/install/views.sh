#!/usr/bin/env bash
# Installs what the tests and linters of `collab watch` and `collab dashboard` need:
# tmux, Chromium, fonts with Chinese, Japanese and Korean, and pinned Node.js tools.
set -euo pipefail

tools="${COLLAB_TEST_TOOLS:-$HOME/.cache/collab-test-tools}/views"
debian=(tmux chromium fonts-noto-cjk fonts-dejavu-core)
node=(eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0 typescript@5.9.3 playwright-core@1.64.1)

command -v npm >/dev/null || debian+=(npm)
if ! dpkg -s "${debian[@]}" >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${debian[@]}"
fi

if [[ "$(cat "$tools/installed" 2>/dev/null)" != "${node[*]}" ]]; then
    mkdir -p "$tools"
    npm install --prefix "$tools" --save-exact --ignore-scripts --no-audit --no-fund "${node[@]}"
    echo "${node[*]}" >"$tools/installed"
fi
