"""Runs fuzz targets with atheris. A target is an async function that sets up, and returns one that takes an input."""

import argparse
import asyncio
import logging
import subprocess
import sys

import atheris


def fuzz(target, seconds):
    logging.disable()
    loop, escaped = asyncio.new_event_loop(), []
    loop.set_exception_handler(lambda loop, context: escaped.append(context.get("exception") or context["message"]))
    one = loop.run_until_complete(target())

    def test(data):
        loop.run_until_complete(one(atheris.FuzzedDataProvider(data)))
        if escaped:
            raise RuntimeError(escaped) from escaped[0] if isinstance(escaped[0], Exception) else None

    options = [f"-max_total_time={seconds}", "-timeout=10", "-seed=1", "-len_control=0", "-max_len=512"]
    atheris.Setup([sys.argv[0], *options, "-verbosity=0", "-print_final_stats=1", "-print_funcs=0"], test)
    atheris.Fuzz()


def main(description, functions):
    targets = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", default=list(targets), metavar="TARGET", help=", ".join(targets))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    args = parser.parse_args()
    if len(args.targets) == 1:
        fuzz(targets[args.targets[0]], args.seconds)  # ends the process
    failed = False
    for target in args.targets:
        command = [sys.executable, sys.argv[0], target, "--seconds", str(args.seconds)]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if result.returncode:
            failed, said = True, f"FAILED\n{result.stdout}{result.stderr[-600:]}"
        else:
            said = f"{result.stderr.rpartition('number_of_executed_units:')[2].split()[0]} inputs, no crash or hang"
        print(f"{target:18}", said, flush=True)
    sys.exit(failed)
