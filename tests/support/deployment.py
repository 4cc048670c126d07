"""Reads the deployment files with the programs that users read them with."""

import functools
import json
import os
import subprocess

import yaml

from tests.support.programs import ROOT, program

SERVICES = ["listener", "filter", "packer", "ranker", "dtw", "board"]


def output(*command, **details):
    done = subprocess.run(command, capture_output=True, text=True, **{"cwd": ROOT} | details)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compose(**variables):
    """The services of docker-compose.yml, with only these variables set. A warning is a failure."""
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@functools.cache
def manifests(name):
    return list(yaml.safe_load_all(output(program("kustomize"), "build", f"deploy/kubernetes/{name}")))


def of_kind(kind, name="overlays/complete"):
    return [resource for resource in manifests(name) if resource["kind"] == kind]


def dashboard_queries():
    return [
        target["expr"]
        for path in sorted((ROOT / "deploy/grafana/dashboards").glob("*.json"))
        for panel in json.loads(path.read_text())["panels"]
        for target in panel["targets"]
    ]
