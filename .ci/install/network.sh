#!/bin/bash
# What the tests in tests/system/node need: namespaces and bridges, a firewall, git, OpenSSH, and
# a file system that ignores letter case.
set -euo pipefail

missing=()
for pair in ip:iproute2 nft:nftables git:git mkfs.exfat:exfatprogs mount.exfat-fuse:exfat-fuse \
    ssh:openssh-client ps:procps; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
done
if [[ ! -x /usr/sbin/sshd ]]; then
    missing+=(openssh-server)
    # The tests start their own, in a namespace. This keeps the package from starting the machine's.
    mkdir -p /etc/ssh
    touch /etc/ssh/sshd_not_to_be_run
fi
if ((${#missing[@]})); then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
fi
