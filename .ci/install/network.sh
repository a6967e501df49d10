#!/bin/bash
# What the tests in tests/system/network need: namespaces and bridges, a firewall, and git.
set -euo pipefail

if ! command -v ip >/dev/null || ! command -v nft >/dev/null || ! command -v git >/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends iproute2 nftables git
fi
