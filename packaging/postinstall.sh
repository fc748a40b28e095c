#!/bin/sh
# An upgrade restarts a running service. A first install starts nothing: there is no key yet.
set -e
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl try-restart ferrule.service
fi
