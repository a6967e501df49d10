#!/usr/bin/env bash
# Installs each package that build.sh left in the folder given, as a user would and with no
# registry, and runs the demo from it, outside the checkout and with a scratch home.
set -euo pipefail

packages="$(cd "${1:?usage: packaging/try.sh FOLDER}" && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
(cd "$packages" && shasum --algorithm 256 --check ./*.sha256)
cd "$scratch"

python3 -m venv wheel
mkdir archive home
if [[ "$(node -p process.platform)" == win32 ]]; then
    python3 -m zipfile --extract "$packages"/*.zip archive
    wheel_programs=wheel/Scripts
    npm_programs=npm
else
    tar -C archive -xzf "$packages"/*.tar.gz
    wheel_programs=wheel/bin
    npm_programs=npm/bin
fi
"$wheel_programs/python" -m pip install --quiet --no-index "$packages"/*.whl
npm install --global --prefix npm --offline --no-audit --no-fund "$packages"/*.tgz

# The demo needs git and a shell. Nothing else is on its path, so neither is Rust.
tools="$(dirname "$(command -v git)"):$(dirname "$(command -v sh)")"
for programs in archive/*/bin "$wheel_programs" "$npm_programs"; do
    echo "== $programs"
    env -i HOME="$scratch/home" SYSTEMROOT="${SYSTEMROOT-}" PATH="$scratch/$programs:$tools" collab demo
done
