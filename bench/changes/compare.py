"""Times updating interfaces, 500 unless told, with a pynetbox loop and with Ferrule.

Usage: compare.py FERRULE [COUNT], with NETBOX_URL and NETBOX_WRITE_TOKEN set to
a scratch server from scripts/netbox. It overwrites interface descriptions.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pynetbox


def main(ferrule: str, count: int = 500) -> None:
    token = os.environ["NETBOX_WRITE_TOKEN"]
    netbox = pynetbox.api(os.environ["NETBOX_URL"], token=token)
    stamp = time.time_ns()  # so that every run has something to change
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "NETBOX_TOKEN": token, "FERRULE_HOME": home}
        subprocess.run([ferrule, "netbox", "tables"], env=env, check=True, capture_output=True)  # caches the schema

        start = time.perf_counter()
        for interface in netbox.dcim.interfaces.filter(id__lte=count):
            interface.update({"description": f"loop {stamp}"})
        loop = time.perf_counter() - start

        path = Path(home, "set.yaml")
        sql = f"SELECT id FROM interfaces WHERE id <= {count}"
        path.write_text(f"steps:\n- {{update: interfaces, sql: {sql}, set: {{description: bulk {stamp}}}}}\n")
        start = time.perf_counter()
        command = [ferrule, "netbox", "apply", str(path), "--yes", f"--max-changes={count}"]
        subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
        bulk = time.perf_counter() - start
        if (written := netbox.dcim.interfaces.count(description=f"bulk {stamp}")) != count:
            sys.exit(f"Ferrule updated {written} interfaces, not {count}")
    print(f"pynetbox {loop:.1f} s, Ferrule {bulk:.1f} s: {loop / bulk:.1f} times as fast")


main(sys.argv[1], *map(int, sys.argv[2:]))
