"""ImageNette's download, from a mirror on this machine."""

import http.server
import shutil
import ssl
import subprocess
import threading
from pathlib import Path

import pytest


@pytest.fixture
def mirror():
    """Serves the current folder by HTTPS, with the certificate in own.pem."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out own.pem -subj /CN=mirror"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("own.pem", "key.pem")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_only_the_expected_archive_from_a_trusted_server_is_kept(cpu, net, mirror):
    Path("other.tgz").write_bytes(bytes(100))
    cpu.env |= {"no_proxy": "127.0.0.1", "CURL_CA_BUNDLE": "own.pem"}

    def error(name, **env):
        env["TRTDYNO_IMAGENETTE_URL"] = f"{mirror}/{name}"
        return cpu.error(
            "eval", net, "--data", "dataset:imagenette", "--preprocess=torchvision", env=env
        )

    assert "SHA-256" in error("other.tgz")
    assert "404" in error("absent.tgz")
    assert "certificate" in error("other.tgz", CURL_CA_BUNDLE="")
    assert [path.suffix for path in Path("cache/trtdyno/datasets").iterdir()] == [".lock"]
