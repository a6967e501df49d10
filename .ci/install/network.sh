#!/bin/bash
# What the tests in tests/system/node need: namespaces and bridges, a firewall, git, and a file
# system that ignores letter case.
set -euo pipefail

missing=()
for pair in ip:iproute2 nft:nftables git:git mkfs.exfat:exfatprogs mount.exfat-fuse:exfat-fuse; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
done
if ((${#missing[@]})); then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
fi
