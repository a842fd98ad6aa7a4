"""Makes version-1.sqlite, by working the real service until every kind of record is there, and what it then showed.

    python tests/sample_data.py

Once a version is released, its sample is never made again: later releases must read it as it is.
"""

import json
import tempfile
from pathlib import Path

from guessing import Guesser
from serving import Tablet, serve

from dialin.controller.storage.backups import back_up

SAMPLES = Path(__file__).parent / "controller" / "samples"


def work(served):
    http, campaign = served.http, served.campaign
    detail = http.get(campaign).json()
    job = detail["job"]
    start = {name: table["start"] for name, table in job["settings"].items()}
    job["settings"]["power"]["high"] = 350
    job["outcomes"] = {"density": {"goal": "higher"}}
    job["conditions"] = {"lot": {"start": "A"}}
    served.tap("job", job=job, version=detail["version"])
    served.tap("conditions", values={"lot": "B"})
    served.play(1)
    served.tap("undo", answer=served.play(1)["campaign"]["last_answer"])
    served.play(1)
    planned = served.until(phase="ready")["round"]["parts"][0]
    http.post(f"/api/parts/{planned['id']}/recipe", json={"recipe": {"power": 255}}).raise_for_status()
    made = next(part for part in served.get("history")["parts"] if part["status"] == "made")
    amendment = {"numbers": {"density": 99.5}, "actual": {"power": 201}, "note": "Größe: 5 µm"}
    http.post(f"/api/parts/{made['id']}", json=amendment).raise_for_status()
    served.tap("notes", text="New recoater blade")
    grid = {"across": {"setting": "power", "values": [150, 200]}, "down": {"setting": "speed", "values": [800, 900]}}
    served.tap("grid", **grid, passed=["A1"])
    served.tap("retract", batch=http.get(campaign).json()["imports"][0]["id"])
    served.tap("stop")
    served.tap("check", recipe=start | {"power": 250}, pairs=1)
    served.play(1)
    served.tap("adopt", recipe=start | {"power": 250})

    preset = http.get("/api/presets").json()[0]
    machine = http.post("/api/machines", json={"name": "By hand", "job": preset["job"]}).raise_for_status().json()
    Tablet(served.address, machine["id"], http).play(1)


def shown(served):
    """For each campaign: its status, its parts with their recipes, and its answers."""
    found = {}
    for machine in served.http.get("/api/machines").json():
        history = served.http.get(f"/api/campaigns/{machine['campaign']['id']}/history").json()
        found[machine["id"]] = {
            "status": machine["campaign"]["status"],
            "made": {part["code"]: part["actual"] for part in history["parts"] if part["status"] == "made"},
            "answers": [[said["verdict"], said["parts"], said["actor"], said["undone"]] for said in history["answers"]],
        }
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        with serve(data, make_pool=Guesser) as served:
            work(served)
            (SAMPLES / "version-1.json").write_text(json.dumps(shown(served), indent=1) + "\n")
        (SAMPLES / "version-1.sqlite").unlink(missing_ok=True)
        back_up(Path(data), SAMPLES / "version-1.sqlite")
