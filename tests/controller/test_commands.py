"""The `dialin` command, in processes of its own."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest
from serving import PATIENCE_S, Tablet, journal

from dialin.controller.cli import main
from dialin.controller.commands.demo import MACHINES
from dialin.controller.profiles.loading import shipped
from dialin.drivers.simulators.registry import SIMULATORS

DIALIN = [sys.executable, "-m", "dialin.controller"]
posix = pytest.mark.skipif(os.name != "posix", reason="signals a process group")


def dialin(*args):
    return subprocess.run([*DIALIN, *map(str, args)], capture_output=True, text=True, timeout=PATIENCE_S)


@contextmanager
def started(*args):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*DIALIN, *map(str, args)], start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def tablet(process):
    return closing(Tablet(re.search(r"http://\S+", process.stdout.readline())[0]))


def assert_all_end(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert processes
    deadline = time.monotonic() + 30
    while any(map(alive, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_one_message(result, *words):
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert all(str(word) in line for word in words), line


@pytest.fixture
def profile(tmp_path):
    """The metal printer's, at a port where nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    path = tmp_path / "printer.toml"
    path.write_bytes(shipped()["lpbf"].read_bytes().replace(b"port = 5020", b"port = %d" % port))
    return path


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("cli", {"numpy", "pydantic", "fastapi", "asyncio"}), ("simulation.operator", {"numba", "scipy"})],
)
def test_nothing_heavy_is_imported_too_soon(module, unwanted):
    script = f"import sys, dialin.controller.{module}; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_version_and_the_list_of_demos(capsys):
    assert main(["--version"]) == 0
    assert re.fullmatch(r"dialin \d+\.\d+\.\d+\n", capsys.readouterr().out)
    assert MACHINES == SIMULATORS


@pytest.mark.parametrize("name", shipped())
def test_what_init_writes_passes_check_and_is_never_overwritten(tmp_path, name):
    path = tmp_path / "mine.toml"
    assert main(["init", name, "-o", str(path)]) == main(["check", str(path)]) == 0
    path.write_text("# my work")
    assert (main(["init", name, "-o", str(path)]), path.read_text()) == (1, "# my work")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [(b"high = 400", b"hihg = 400", ["power.hihg", "high?"]), (b"low = 100", b"low = 500", ["power", "swap"])],
)
def test_a_wrong_profile_gives_one_message(profile, old, new, words):
    profile.write_bytes(profile.read_bytes().replace(old, new))
    assert_one_message(dialin("run", profile), profile, *words)


def test_a_port_in_use_gives_one_message(profile):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_one_message(dialin("run", profile, "--port", port), f"Port {port} is in use", "--port")
        assert_one_message(dialin("demo", "--port", port), f"Port {port} is in use")
        profile.write_text(re.sub(r"port = \d+", f"port = {port}", profile.read_text("utf-8")), "utf-8")
        assert_one_message(dialin("simulate", profile), port)


def test_an_unreachable_machine_gives_one_message_and_the_service_waits_for_it(profile):
    assert_one_message(dialin("check", profile, "--connect"), "Cannot reach the machine")
    with started("run", profile, "--port", 0) as service, tablet(service) as operator:
        operator.until(lambda state: "refused" in state["link_problem"])
        assert "cannot be reached" in operator.post("arm").json()["message"]
        assert_one_message(dialin("run", profile, "--port", 0), "Another dialin is using")
        with started("simulate", profile):
            operator.until(connected=True)
            checked = dialin("check", profile, "--connect", "--log-wire")
            assert "power: 200 W" in checked.stdout
            assert '"wire"' in checked.stderr
            service.terminate()
            errors = service.communicate(timeout=PATIENCE_S)[1]
    assert (errors.count("Cannot reach"), errors.count("Traceback")) == (1, 0)


@posix
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_however_it_ends_mid_part_no_process_stays_and_production_comes_back(profile, ending):
    def settings():
        return dialin("check", profile, "--connect").stdout

    with started("simulate", profile, "--speed", 0.001) as simulator:
        simulator.stdout.readline()
        production = settings()
        with started("run", profile, "--port", 0) as service, tablet(service) as operator:
            while True:  # until a part other than the starting recipe is under way
                operator.start()
                operator.until(lambda state: any(part["status"] == "running" for part in state["round"]["parts"]))
                if settings() != production:
                    break
                operator.tap("stop")
                operator.tap("steps", step=operator.until(lambda state: state["step"])["step"]["id"], reply="mishap")
            children = psutil.Process(service.pid).children(recursive=True)
            (os.killpg if ending == "SIGINT" else os.kill)(service.pid, getattr(signal, ending))
            errors = service.communicate(timeout=PATIENCE_S)[1]
        assert_all_end(children)
        if ending == "SIGINT":
            assert (service.returncode, "Traceback" in errors, settings()) == (0, False, production)

        with started("run", profile, "--port", 0) as service, tablet(service) as operator:
            state = operator.until(connected=True)
            assert (state["armed"], state["step"]["kind"]) == (False, "outcome")
            operator.tap("arm")
            operator.tap("disarm")
        assert settings() == production
    starts = [
        record["part"] for record in journal(profile.parent / "dialin-data", "moved") if record["move"] == "start"
    ]
    assert len(starts) == len(set(starts))


def test_one_service_runs_several_machines(tmp_path, profile):
    manual = shipped()["manual"]
    with started("run", manual, profile, "--port", 0, "--data", tmp_path) as service, tablet(service) as operator:
        operator.play(1)
        machines = operator.http.get("/api/machines").json()
    summary = [(machine["id"], machine["connected"], machine["campaign"]["answers"]) for machine in machines]
    assert summary == [("manual", True, 1), ("printer", False, 0)]


def auto(machine, answers, *more):
    result = dialin("demo", machine, "--auto", answers, *more)
    assert (result.returncode, "Traceback" in result.stderr) == (0, False), result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("machine", MACHINES)
def test_each_demo_plays_by_itself(machine):
    *progress, summary = auto(machine, 2)
    assert progress == [{"answered": 1}, {"answered": 2}]
    assert list(summary) == ["answers", "parts", "regret_start", "regret", "wait_median_s"]
    assert summary["answers"] == 2
    assert min(summary["parts"], summary["regret_start"], summary["wait_median_s"]) > 0


def test_a_demo_carries_on_from_its_data_and_a_seed_repeats(tmp_path):
    first, again = (auto("lpbf", 2, "--seed", 3, *more)[-1] for more in (["--data", tmp_path], []))
    assert first | {"wait_median_s": 0} == again | {"wait_median_s": 0}
    *progress, summary = auto("lpbf", 3, "--seed", 3, "--data", tmp_path)
    assert (progress, summary["answers"], len(journal(tmp_path, "answered"))) == ([{"answered": 3}], 3, 3)
