"""Gives a service input that is past each limit, and times the refusals.

    python benchmarks/limits.py

The service and its worker may each have 1 GB of data memory (RLIMIT_DATA; Linux only). It fails if any input is
taken, takes over 1 s to refuse, or leaves the service unwell.
"""

import copy
import io
import json
import resource
import subprocess
import sys
import tempfile
import time
import zipfile

import httpx

from dialin.controller.api import guard
from dialin.controller.campaigns import definition
from dialin.controller.files import limits
from dialin.controller.profiles.loading import shipped
from dialin.models import formulas, space

CAP = 10**9


def workbook(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in {"xl/workbook.xml": "<workbook/>", **members}.items():
            archive.writestr(name, text)
    return content.getvalue()


def cases(machine, campaign, job):
    """Each is a name, a path and a body."""

    def changed(name, **tables):
        new = copy.deepcopy(job) | tables
        new["campaign"] |= {"name": name}
        return name, f"{machine}/campaigns", json.dumps({"job": new})

    def many(count, table):
        return {f"x{number}": table for number in range(count + 1)}

    def upload(name, content):
        return name, f"{campaign}/import/preview?name=runs", content

    rules, header = job["campaign"], b"power,speed,hatch,layer"
    yield changed("settings", settings=many(space.MAX_SETTINGS, {"low": 0, "high": 1}))
    yield changed("values of a setting", settings={"x": {"levels": list(range(definition.MAX_VALUES + 1))}})
    yield changed("parts in a question", campaign=rules | {"size": definition.MAX_PARTS + 1})
    yield changed("parts on a plate", campaign=rules | {"plate": definition.MAX_PLATE + 1})
    yield changed("outcomes", outcomes=many(definition.MAX_OUTCOMES, {"goal": "higher"}))
    yield changed("conditions", conditions=many(definition.MAX_CONDITIONS, {"start": "a"}))
    yield changed("constraints", constraints=many(definition.MAX_CONSTRAINTS, "power > 0"))
    yield changed("formula length", constraints={"c": "power > 0." + "0" * formulas.MAX_LENGTH})
    yield changed("formula depth", constraints={"c": "power > 0" + "+0" * (formulas.MAX_DEPTH + 1)})
    yield changed("a number too large", constraints={"c": "power > 9**9**9**9"})
    said = {"question": "x", "verdict": "kept", "parts": ["x"] * (definition.MAX_PARTS + 1)}
    yield "parts in an answer", f"{campaign}/answers", json.dumps(said)
    yield "note", f"{campaign}/notes", json.dumps({"text": "x" * 2001})
    yield "request size", f"{campaign}/notes", " " * (guard.MAX_BODY_BYTES + 1)
    yield "request nesting", f"{campaign}/notes", "[" * guard.MAX_BODY_BYTES
    yield upload("upload size", bytes(guard.MAX_UPLOAD_BYTES + 1))
    yield upload("rows", header + b"\n200,800,0.1,0.04" * (limits.MAX_ROWS + 1))
    yield upload("columns", header + b",x" * limits.MAX_COLUMNS + b"\n" + b"1," * (limits.MAX_COLUMNS + 3) + b"1")
    yield upload("cells", header + b",x" * 196 + (b"\n" + b"1," * 199 + b"1") * (limits.MAX_CELLS // 200 + 1))
    yield upload("unpacked size", workbook({"xl/worksheets/sheet1.xml": bytes(limits.MAX_UNPACKED_BYTES + 1)}))
    yield upload("files in a workbook", workbook(many(limits.MAX_ARCHIVE_MEMBERS, "")))


def measure(http):
    (state,) = http.get("machines").json()
    machine, campaign = f"machines/{state['id']}", f"campaigns/{state['campaign']['id']}"
    while (phase := http.get(machine).json()["phase"]) != "ready":
        assert phase in ("preparing", "thinking")
        time.sleep(0.5)
    passed = True
    for name, path, body in cases(machine, campaign, http.get(campaign).json()["job"]):
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        began = time.perf_counter()
        reply = http.post(path, content=body, headers={"Content-Type": kind})
        seconds, said = time.perf_counter() - began, reply.json()
        refusal = said.get("message") or next((error["message"] for error in said.get("errors", [])), None)
        passed &= reply.status_code < 500 and refusal is not None and seconds < 1
        print(f"{name:22}{seconds:6.2f} s  {reply.status_code}  {str(refusal)[:110]}")
    return passed and http.get("health").json()["status"] == "ok"


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "dialin.controller", "run", shipped()["manual"], "--data", data, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
            try:
                address = service.stdout.readline().split()[1]
                with httpx.Client(base_url=f"{address}/api", timeout=60, trust_env=False) as http:
                    sys.exit(0 if measure(http) else "A limit did not hold.")
            finally:
                service.terminate()
