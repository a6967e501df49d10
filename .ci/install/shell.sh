#!/usr/bin/env bash
# Installs the linter of these scripts.
set -euo pipefail

if ! command -v shellcheck >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends shellcheck
fi
