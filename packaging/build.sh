#!/usr/bin/env bash
# Builds the shipped program for this machine's system and packs it three ways into the folder
# given: an archive with the manual, a Python wheel and an npm package. Needs maturin and npm.
set -euo pipefail

mkdir -p "${1:?usage: packaging/build.sh FOLDER}"
out="$(cd "$1" && pwd)"
cd "$(dirname "$0")/.."
stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT

target="$(rustc --print host-tuple)"
program=collab
[[ "$target" == *windows* ]] && program=collab.exe

# The wheel comes first, and the other two take the program from it, so all three hold the same bytes.
maturin build --config .cargo/dist.toml --target "$target" --out "$stage/wheel"
python3 -m zipfile --extract "$stage"/wheel/*.whl "$stage/unpacked"
binary="$stage/$program"
cp "$stage"/unpacked/*.data/scripts/"$program" "$binary"
chmod +x "$binary"
version="$("$binary" --version | cut -d ' ' -f 2)"
mkdir "$stage/packages"
mv "$stage"/wheel/*.whl "$stage/packages"

name="collab-$version-$target"
mkdir -p "$stage/$name/bin"
cp "$binary" "$stage/$name/bin"
cp -r LICENSE README*.md CONTRIBUTING.md docs "$stage/$name"
"$binary" manual --man "$stage/$name/share/man/man1"
if [[ "$target" == *windows* ]]; then
    python3 -m zipfile --create "$stage/packages/$name.zip" "$stage/$name"
else
    tar -C "$stage" -czf "$stage/packages/$name.tar.gz" "$name"
fi

# npm links to the program itself. A JavaScript launcher would add the start of Node.js to every hook.
os="$(node -p process.platform)"
cpu="$(node -p process.arch)"
mkdir "$stage/npm"
cp "$binary" LICENSE README.md "$stage/npm"
cat >"$stage/npm/package.json" <<JSON
{
  "name": "collab-team-$os-$cpu",
  "version": "$version",
  "description": "The collab program, for $os on $cpu",
  "license": "MIT",
  "os": ["$os"],
  "cpu": ["$cpu"],
  "bin": { "collab": "$program" }
}
JSON
npm pack --silent --pack-destination "$stage/packages" "$stage/npm"

cd "$stage/packages"
checksums="$(shasum --algorithm 256 -- *)"
echo "$checksums" >"$name.sha256"
cp -- * "$out"
