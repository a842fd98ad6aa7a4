"""Times import and export through the command and the service, and how long the service makes others wait meanwhile.

python benchmarks/import_speed.py [--rows 10000]
"""

import argparse
import csv
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import xlsxwriter

DIALIN = [sys.executable, "-m", "dialin.controller"]
PROFILE = """
name = "Printer"
machine.driver = "manual"
settings.power = { low = 100, high = 400, step = 5, unit = "W" }
settings.speed = { low = 400, high = 2000, step = 25, unit = "mm/s" }
settings.hatch = { low = 0.05, high = 0.16, unit = "mm" }
settings.layer = { levels = [0.02, 0.04], unit = "mm" }
settings.gas = { choices = ["argon", "nitrogen"] }
outcomes.density = { goal = "higher", unit = "%" }
outcomes.roughness = { goal = "lower", unit = "µm" }
conditions.lot = { start = "A" }
"""
TITLES = "No.,Date,Laser power (W),Scan speed (mm/s),Hatch (mm),Layer (mm),Gas,Density (%),Roughness (µm),Lot,Note"


def write_files(folder, count):
    chance = random.Random(0)
    rows = [TITLES.split(",")] + [
        [
            number,
            f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
            chance.randrange(100, 400, 5),
            chance.randrange(400, 2000, 25),
            round(chance.uniform(0.05, 0.16), 3),
            chance.choice([0.02, 0.04]),
            chance.choice(["argon", "nitrogen"]),
            round(chance.uniform(90, 100), 3),
            round(chance.uniform(4, 20), 3),
            chance.choice("ABC"),
            f"Cube {number}, as built",
        ]
        for number in range(count)
    ]
    with (folder / "runs.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    with xlsxwriter.Workbook(folder / "runs.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    (folder / "printer.toml").write_text(PROFILE, encoding="utf-8")


def through_commands(folder, count):
    for data, arguments, expected in (
        ("a", ["import", "printer.toml", "runs.csv"], f"Imported {count:,} runs"),
        ("a", ["import", "printer.toml", "runs.csv"], "nothing new"),
        ("b", ["import", "printer.toml", "runs.xlsx"], f"Imported {count:,} runs"),
        ("a", ["export", "-o", "all.csv"], ""),
        ("a", ["export", "-o", "all.json"], ""),
        ("c", ["import", "printer.toml", "all.csv"], f"Imported {count:,} runs"),
        ("d", ["import", "printer.toml", "all.json"], f"Imported {count:,} runs"),
    ):
        began, spent = time.perf_counter(), sum(os.times()[2:4])
        done = subprocess.run([*DIALIN, *arguments, "--data", data], cwd=folder, capture_output=True, text=True)
        seconds, spent = time.perf_counter() - began, sum(os.times()[2:4]) - spent
        assert done.returncode == 0 and expected in done.stdout, done
        bar = "a progress bar" if "|" in done.stderr else "no progress bar"
        print(f"{seconds:5.2f} s ({spent:.2f} s of CPU)  dialin {' '.join(arguments)}: {expected or 'written'}; {bar}")


def through_service(folder, count):
    command = [*DIALIN, "run", "printer.toml", "--data", "served", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as service:
        try:
            address = re.search(r"http://[\d.:]+", service.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as http, ThreadPoolExecutor(1) as pool:
                while (machine := http.get("/api/machines").json()[0])["phase"] != "ready":
                    time.sleep(0.5)
                campaign, content = f"/api/campaigns/{machine['campaign']['id']}", (folder / "runs.xlsx").read_bytes()
                upload = {"content": content, "headers": {"Content-Type": "application/octet-stream"}}
                for method, route, body in (
                    ("POST", "import/preview", upload),
                    ("POST", "import/preview", upload),
                    ("POST", "import", upload),
                    ("GET", "export.csv", {}),
                ):
                    began, longest = time.perf_counter(), 0
                    reply = pool.submit(http.request, method, f"{campaign}/{route}", **body)
                    while not reply.done():
                        asked = time.perf_counter()
                        http.get("/api/machines").raise_for_status()
                        longest = max(longest, time.perf_counter() - asked)
                        time.sleep(0.01)
                    seconds, response = time.perf_counter() - began, reply.result().raise_for_status()
                    assert (response.json()["new"] if body else response.text.count("\npart,")) == count
                    print(f"{seconds:5.2f} s  {method} {route}; another tablet waited at most {1000 * longest:.0f} ms")
        finally:
            service.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--only", choices=["commands", "service"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch), args.rows)
        if args.only != "service":
            through_commands(Path(scratch), args.rows)
        if args.only != "commands":
            through_service(Path(scratch), args.rows)
