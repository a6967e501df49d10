#!/usr/bin/env bash
# Lints and type-checks the dashboard's JavaScript, and lints the script that drives it in Chromium.
set -euo pipefail
cd "$(dirname "$0")/../.."

modules="${COLLAB_TEST_TOOLS:-$HOME/.cache/collab-test-tools}/views/node_modules"
page=src/ui/dashboard/page

NODE_PATH="$modules" "$modules/.bin/eslint" --max-warnings 0 \
    --config tests/system/views/eslint.config.cjs "$page" tests/system/views
"$modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --skipLibCheck \
    --target es2023 --module es2022 --moduleResolution bundler "$page"/*.js
