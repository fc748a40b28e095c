"""Times updating 500 interfaces with a pynetbox loop and with Ferrule.

Usage: compare.py FERRULE, with NETBOX_URL and NETBOX_WRITE_TOKEN set to a
scratch server from scripts/netbox. It overwrites interface descriptions.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pynetbox

COUNT: int = 500


def main(ferrule: str) -> None:
    token = os.environ["NETBOX_WRITE_TOKEN"]
    netbox = pynetbox.api(os.environ["NETBOX_URL"], token=token)
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "NETBOX_TOKEN": token, "FERRULE_HOME": home}
        subprocess.run([ferrule, "netbox", "tables"], env=env, check=True, capture_output=True)  # caches the schema

        start = time.perf_counter()
        for interface in netbox.dcim.interfaces.filter(id__lte=COUNT):
            interface.update({"description": f"loop {start}"})
        loop = time.perf_counter() - start

        path = Path(home, "set.yaml")
        sql = f"SELECT id FROM interfaces WHERE id <= {COUNT}"
        path.write_text(f"steps:\n- {{update: interfaces, sql: {sql}, set: {{description: set {start}}}}}\n")
        start = time.perf_counter()
        command = [ferrule, "netbox", "apply", str(path), "--yes", f"--max-changes={COUNT}"]
        subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
        bulk = time.perf_counter() - start
    print(f"pynetbox {loop:.1f} s, Ferrule {bulk:.1f} s: {loop / bulk:.1f} times as fast")


main(sys.argv[1])
