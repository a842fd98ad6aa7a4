"""Fills a real file system under a running service, and under one that is starting.

    sudo unshare --mount python benchmarks/full_disk.py

It mounts a small tmpfs, which ends with the namespace. It fails unless the fault is shown, nothing is started or
acknowledged that is not on disk, stop works, and the work goes on by itself once there is room.
"""

import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import httpx

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from guessing import Guesser
from serving import Tablet, journal, serve

from dialin.controller.profiles.loading import shipped


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
        while file.write(bytes(4096)):
            pass


def codes(state):
    return [fault["code"] for fault in state["faults"]]


def main(disk):
    data = disk / "data"
    with serve(data, make_pool=Guesser) as served:
        served.play(2)
        round, starts = served.until(phase="ready")["round"], served.simulator.starts
        fill(disk)
        print("start:", served.post("start", round=round["id"]).json()["message"])
        assert "disk_full" in codes(served.state())
        assert not served.tap("stop")["armed"]
        assert served.simulator.starts == starts
        (disk / "filler").unlink()
        served.until(lambda state: "disk_full" not in codes(state))
        assert served.play(1)["campaign"]["answers"] == 3

    fill(disk)
    command = [sys.executable, "-m", "dialin.controller", "run", shipped()["manual"], "--data", data, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as service:
        try:
            address = next(line for line in service.stdout if "Waiting at" in line).split()[-1].rstrip(".")
            print("at start-up:", httpx.get(f"{address}/api/machines", trust_env=False).json()["message"])
            (disk / "filler").unlink()
            with closing(Tablet(next(line for line in service.stdout if "Open" in line).split()[1])) as tablet:
                assert "disk_full" not in codes(tablet.state())
        finally:
            service.terminate()
    assert len(journal(data, "answered")) == 3
    print("nothing was lost")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], check=True)
        try:
            main(Path(folder))
        finally:
            subprocess.run(["umount", folder], check=True)
