# shellcheck shell=bash disable=SC2154 # The variables come from scripts/netbox and services.sh.
# Template databases. Migrating and filling one takes minutes and copying it a second, so each is
# built once and named after a hash of what went into it.

digest() { cat "$@" | sha256sum | cut -c 1-12; }

database_exists() { [[ -n $(sql "SELECT 1 FROM pg_database WHERE datname = '$1'") ]]; }
database_label() { sql "SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = '$1'"; }
drop_database() { sql "DROP DATABASE IF EXISTS \"$1\" WITH (FORCE)"; }

clone_database() {
  drop_database "$2"
  sql "CREATE DATABASE \"$2\" TEMPLATE \"$1\" STRATEGY FILE_COPY"
}

# build_template NAME PARENT COMMAND... runs the command on a copy of PARENT, with $database and
# $log set. The copy gets its name only when it is whole, so an interrupted build starts again.
build_template() {
  local name=$1 database=building_$1 log=$home/$1.log old
  ! database_exists "$name" || return 0
  clone_database "$2" "$database"
  rm -f "$log"
  "${@:3}"
  psql_in "$database" -c 'VACUUM (FREEZE, ANALYZE)'
  sql "ALTER DATABASE $database RENAME TO $name"
  rm -f "$log"
  # A few older ones stay, for other branches.
  for old in $(sql "SELECT datname FROM pg_database WHERE datname ~ '^${name%_*}_' ORDER BY oid DESC OFFSET 3"); do
    drop_database "$old"
  done
}

template() { locked "$1" build_template "$@"; }
python() { logged "$log" in_netbox "$database" 0 "$bin/python" "$@"; }

migrate() {
  say "running NetBox's migrations, which takes minutes the first time"
  python -m netbox migrate --no-input --skip-checks
}

restore() {
  say "restoring $1"
  # Dumps name the roles of the server that they came from.
  gzip -dcf "$1" | sed -E '/^(ALTER .* OWNER TO|GRANT|REVOKE) .*;$/d' | logged "$log" psql_in "$database"
  migrate
}

grant_access() {
  local assignments
  mapfile -t assignments < <(tokens)
  python -m access "${assignments[@]}"
}

generate() {
  say "generating the $1 network"
  python -m network "$1"
  grant_access
}

# restored_template DUMP prints the name of a template that holds the dump.
restored_template() {
  local migrated name
  migrated=migrated_$(digest <(echo "$netbox_version") "$1")
  name=restored_$(digest <(echo "$migrated" && tokens) "$helpers/access.py")
  template "$migrated" template0 restore "$1"
  template "$name" "$migrated" grant_access
  echo "$name"
}

# generated_template SIZE prints the name of a template that holds the generated network.
generated_template() {
  local empty name
  empty=empty_$(digest <(echo "$netbox_version"))
  name=$1_$(LC_ALL=C && digest <(echo "$empty" && tokens) "$helpers/access.py" "$helpers"/network/*.{py,json})
  template "$empty" template0 migrate
  template "$name" "$empty" generate "$1"
  echo "$name"
}
