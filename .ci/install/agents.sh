#!/usr/bin/env bash
# Installs the agent CLIs that tests/system/agents drives, at the versions the manual names (Linux).
set -euo pipefail

dir="${COLLAB_TEST_TOOLS:-$HOME/.cache/collab-test-tools}/agents"
packages=(
    @anthropic-ai/claude-code@2.1.358
    @openai/codex@0.177.3
    @google/gemini-cli@0.72.0
    opencode-ai@1.19.5
    @github/copilot@1.0.102
    eslint@9 @eslint/js@9 typescript@5 @types/node@22
)

missing=()
for pair in git:git ip:iproute2 ps:procps tmux:tmux unshare:util-linux; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
done
if ((${#missing[@]})); then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
fi

[[ "$(cat "$dir/installed" 2>/dev/null)" == "${packages[*]}" ]] && exit 0
mkdir -p "$dir/bin"

# The CLIs want a newer Node.js than Debian's.
if node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null; then
    ln -sf "$(command -v node)" "$dir/bin/node"
elif command -v micromamba >/dev/null; then
    [[ -x "$dir/node/bin/node" ]] || micromamba create -q -y -p "$dir/node" -c conda-forge 'nodejs>=22'
    ln -sf "$dir/node/bin/node" "$dir/bin/node"
    PATH="$dir/node/bin:$PATH"
else
    echo "install Node.js 22 or later, or micromamba, and run this again" >&2
    exit 1
fi

npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund "${packages[@]}"

arch="$("$dir/bin/node" -p process.arch)"
modules="$dir/node_modules"
ln -sf "$modules/@anthropic-ai/claude-code-linux-$arch/claude" "$dir/bin/claude"
ln -sf "$modules/@openai/codex/bin/codex.js" "$dir/bin/codex"
ln -sf "$modules/@google/gemini-cli/bundle/gemini.js" "$dir/bin/gemini"
ln -sf "$modules/opencode-linux-$arch/bin/opencode" "$dir/bin/opencode"
ln -sf "$modules/@github/copilot-linux-$arch/copilot" "$dir/bin/copilot"
echo "${packages[*]}" >"$dir/installed"
