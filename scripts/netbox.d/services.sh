# shellcheck shell=bash disable=SC2154 # home and helpers come from scripts/netbox.
# Installs, starts and stops the programs that all servers share. PostgreSQL and Redis
# listen only on sockets in private folders, so they need no port and no password.

netbox_version=4.7.3
conda_packages=(python=3.13 uv postgresql=18 pgvector redis-server)
bin=$home/env/bin

say() { echo "netbox: $*" >&2; }
die() { say "$@" && exit 1; }

# logged LOG COMMAND... shows the command's output only if it fails.
logged() {
  "${@:2}" >>"$1" 2>&1 && return
  tail -n 30 "$1" >&2
  die "that step failed: the whole log is $1"
}

# locked NAME COMMAND... runs one command of that name at a time. Daemons must not inherit the lock.
locked() { (flock 9 && "${@:2}" 9>&-) 9>"$home/locks/$1"; }

listening() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# start DIR COMMAND... runs a daemon in a session of its own. The daemon and its children hold
# DIR/alive, which, unlike a process ID, cannot come to mean some other program after a restart.
start() {
  (
    flock 7
    setsid "${@:2}" </dev/null >>"$1/log" 2>&1 8>&- &
    echo $! >"$1/pid"
  ) 7>"$1/alive"
}

occupied() { [[ -e $1/alive ]] && ! flock --shared --nonblock "$1/alive" true; }

running() { occupied "$1" && grep -qs '^State:.[^Z]' "/proc/$(<"$1/pid")/status"; }

# stop DIR [SIGNAL] kills a daemon and its children. One that has data to save gets SIGNAL first.
stop() {
  local signal
  for signal in "${@:2}" KILL; do
    occupied "$1" || return 0
    kill -s "$signal" -- "-$(<"$1/pid")" 2>/dev/null || true
    flock --shared --wait 10 "$1/alive" true || true
  done
  ! occupied "$1" || die "cannot stop the processes that hold $1/alive"
}

# await DIR COMMAND... waits until the command finds the daemon ready.
await() {
  local deadline=$((SECONDS + 300))
  until "${@:2}" >/dev/null 2>&1; do
    if ! running "$1" || ((SECONDS > deadline)); then
      tail -n 30 "$1/log" >&2
      die "$(basename "$1") did not start: the whole log is $1/log"
    fi
    sleep 0.2
  done
}

install_programs() {
  local want="netbox==$netbox_version ${conda_packages[*]}" log=$home/install.log
  ! grep -qsxF "$want" "$home/env/installed" || return 0
  command -v micromamba >/dev/null ||
    die "micromamba is not on PATH. It fetches Python, PostgreSQL and Redis from conda-forge." \
      "Install it from https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  say "installing NetBox $netbox_version, PostgreSQL and Redis into $home"
  rm -rf "${home:?}/env" "$log"
  logged "$log" micromamba create --yes --prefix "$home/env" --override-channels --channel conda-forge "${conda_packages[@]}"
  # NetBox asks for psycopg[c], which would need a compiler.
  logged "$log" "$bin/uv" pip install --python "$bin/python" --compile-bytecode \
    --override <(echo 'psycopg[binary,pool]>=3.3,<3.4') "netbox==$netbox_version"
  echo "$want" >"$home/env/installed"
}

start_postgres() {
  local dir=$home/postgres as=()
  # PostgreSQL refuses to run as root. A user namespace gives it another ID and keeps root's home readable.
  if ((EUID == 0)); then
    as=(unshare --user --map-user=65534)
    if ! "${as[@]}" true 2>/dev/null; then
      as=(setpriv --reuid=65534 --regid=65534 --clear-groups)
      "${as[@]}" test -x "$bin/postgres" ||
        die "PostgreSQL cannot run as root, and other users cannot read $home: set FERRULE_CACHE to a folder that they can"
      chown 65534 "$dir"
    fi
  fi
  if [[ ! -d $dir/data ]]; then
    rm -rf "$dir/new"
    logged "$dir/log" "${as[@]}" "$bin/initdb" --no-sync --auth trust --username netbox --encoding UTF8 --locale C.UTF-8 "$dir/new"
    mv "$dir/new" "$dir/data"
  fi
  stop "$dir"
  rm -f "$dir/data/postmaster.pid" "$dir"/.s.PGSQL.* # Nothing holds them any more.
  start "$dir" "${as[@]}" "$bin/postgres" -D "$dir/data" -k "$dir" -c listen_addresses= \
    -c fsync=off -c synchronous_commit=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0 \
    -c shared_buffers=512MB -c work_mem=32MB -c random_page_cost=1.1 -c jit=off -c max_connections=200 \
    -c max_locks_per_transaction=512
}

start_services() {
  install_programs
  install -d -m 700 "$home/redis"
  [[ -d $home/postgres ]] || install -d -m 700 "$home/postgres"
  running "$home/postgres" || start_postgres
  running "$home/redis" ||
    start "$home/redis" "$bin/redis-server" --port 0 --unixsocket "$home/redis/socket" \
      --dir "$home/redis" --save '' --databases $((max_servers + 1))
  await "$home/postgres" sql 'SELECT 1'
  await "$home/redis" redis ping
}

stop_services() {
  stop "$home/redis"
  stop "$home/postgres" INT
}

# hold_services keeps stop_services_if_unused away until this script ends.
hold_services() {
  exec 8>"$home/locks/in-use"
  flock --shared 8
}

stop_services_if_unused() {
  local dir
  exec 8>"$home/locks/in-use"
  flock --nonblock 8 || return 0
  for dir in "$home"/servers/*; do
    ! occupied "$dir" || return 0
  done
  stop_services
}

# The caller's own PostgreSQL and Python settings must not reach our programs.
unset "${!PG@}" "${!PYTHON@}" "${!NETBOX_@}" DJANGO_SETTINGS_MODULE

psql_in() { "$bin/psql" --no-psqlrc -qAt -v ON_ERROR_STOP=1 -h "$home/postgres" -U netbox -d "$@"; }
sql() { psql_in postgres -c 'SET client_min_messages = warning' -c "$1"; }
redis() { "$bin/redis-cli" -e -s "$home/redis/socket" "$@"; }

# in_netbox DATABASE CACHE COMMAND... runs a command with the settings that configuration.py reads.
in_netbox() {
  NETBOX_ROOT=$home NETBOX_CONFIGURATION=configuration DJANGO_SETTINGS_MODULE=netbox.settings \
    PYTHONPATH=$helpers PYTHONDONTWRITEBYTECODE=1 LAB_DATABASE=$1 LAB_CACHE=$2 "${@:3}"
}
