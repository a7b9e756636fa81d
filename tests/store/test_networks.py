import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from networks import tiny_network, write_network

from voxtrace.api.model import BUNDLED
from voxtrace.scoring.calibration import Company, terms
from voxtrace.scoring.system import Backend
from voxtrace.store.networks import PRESETS, read_network, shipped_constants

NETWORK = tiny_network().SerializeToString()


class Hub(BaseHTTPRequestHandler):
    """It has `campplus`, and refuses all else."""

    def do_HEAD(self):
        self.server.asked.append(self.path)
        found = self.path == "/{}/resolve/main/{}".format(*PRESETS["campplus"])
        self.send_response(200 if found else 403)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(NETWORK).hexdigest()}"')
        self.send_header("Content-Length", str(len(NETWORK) * found))
        self.end_headers()
        return found

    def do_GET(self):
        self.wfile.write(NETWORK * self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    """Its `load` opens a model in a new process, since the hub's client reads its settings once."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        settings = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }
        script = "import sys, voxtrace; m = voxtrace.Model(sys.argv[1]); print(m.reference, m.system.encoder.sizes)"
        server.asked = []
        server.load = lambda name: subprocess.run(
            [sys.executable, "-c", script, name], env=settings, capture_output=True, text=True
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_preset_is_fetched_once_and_then_works_offline(hub):
    assert hub.load("campplus").stdout == "campplus (96, 96)\n"
    assert hub.asked
    hub.asked.clear()
    assert hub.load("campplus").stdout == "campplus (96, 96)\n"
    assert not hub.asked


def test_a_refused_download_names_the_file_and_the_cause(hub):
    message = hub.load("resnet34").stderr.splitlines()[-1]
    assert "StoreError: resnet34: can't download voxceleb_resnet34_LM.onnx" in message and "403" in message


def test_a_network_is_known_by_its_content(tmp_path):
    assert read_network(write_network(tmp_path / "blob")) == NETWORK
    (misnamed := tmp_path / "model.onnx").write_bytes(BUNDLED.read_bytes())
    assert read_network(misnamed) is None


def test_the_shipped_constants_fit_the_calibration_of_today():
    (constants,) = shipped_constants()
    backend, one = constants.part("backend", Backend), np.ones(1)
    assert {cohort.axes.codes.shape[1] for cohort in backend.cohorts} == {
        len(constants.part("fingerprint", np.ndarray))
    }
    assert [each.weights.shape[1] for each in backend.calibrations] == [len(terms(one, one, one, one, Company(1)))] * 3
