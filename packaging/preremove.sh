#!/bin/sh
# Conversations and the audit log stay, even after a purge.
set -e
if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
  systemctl disable --now ferrule.service
fi
