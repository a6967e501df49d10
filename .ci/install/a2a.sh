#!/usr/bin/env bash
# Installs the official A2A client that tests/system/a2a drives, and the linters of its script.
set -euo pipefail

dir="${COLLAB_TEST_TOOLS:-$HOME/.cache/collab-test-tools}/a2a"
packages=(a2a-sdk==1.4.1 ruff)

missing=()
command -v ip >/dev/null || missing+=(iproute2)
python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
if ((${#missing[@]})); then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
fi

[[ "$(cat "$dir/installed" 2>/dev/null)" == "${packages[*]}" ]] && exit 0
python3 -m venv "$dir"
"$dir/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}"
echo "${packages[*]}" >"$dir/installed"
