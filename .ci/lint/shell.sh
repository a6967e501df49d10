#!/usr/bin/env bash
# Lints the shell scripts.
set -euo pipefail
cd "$(dirname "$0")/../.."

shellcheck .ci/run .ci/install/*.sh .ci/lint/*.sh packaging/*.sh
