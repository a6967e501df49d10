#!/usr/bin/env bash
# Lints and type-checks the OpenCode plugin, with the tools from .ci/install/agents.sh.
set -euo pipefail

tools="${COLLAB_TEST_TOOLS:-$HOME/.cache/collab-test-tools}/agents"
work="$(mktemp -d "$tools/lint.XXXXXX")"
trap 'rm -rf "$work"' EXIT
cp "$(dirname "$0")/../../templates/opencode-plugin.js" "$work/plugin.mjs"
cd "$work"
PATH="$tools/bin:$tools/node_modules/.bin:$PATH"

cat >eslint.config.mjs <<'JS'
import js from "@eslint/js";
export default [js.configs.recommended, { languageOptions: { globals: { AbortController: "readonly", process: "readonly" } } }];
JS
eslint --max-warnings 0 plugin.mjs
tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --target es2022 --module nodenext --types node plugin.mjs
