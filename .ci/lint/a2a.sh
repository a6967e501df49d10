#!/usr/bin/env bash
# Lints the script that drives the official A2A client.
set -euo pipefail

cd "$(dirname "$0")/../.."
ruff="${COLLAB_TEST_TOOLS:-$HOME/.cache/collab-test-tools}/a2a/bin/ruff"
"$ruff" check --no-cache --target-version py311 tests/system/a2a
"$ruff" format --no-cache --check --line-length 100 tests/system/a2a
