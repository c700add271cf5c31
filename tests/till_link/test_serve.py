import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from click.testing import CliRunner

from posbasket import Shop
from posbasket.cli import main


@contextmanager
def run_serve_process(shop_path):
    command = [sys.executable, "-m", "posbasket", "serve", "--shop", str(shop_path), "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            startup_info = json.loads(process.stdout.readline())
            assert "is on" in process.stderr.readline()
            yield urlsplit(startup_info["url"]), startup_info["token"], process.stderr
        finally:
            process.kill()


def test_serve_reloads_after_an_import_and_tolerates_a_corrupt_file(shop_path, write_export, send_request):
    with run_serve_process(shop_path) as (url, token, stderr):
        assert url.hostname == "127.0.0.1"

        def request_suggestions():
            return send_request(url.port, {"cart": ["Soup"]}, Authorization=f"Bearer {token}")[1]

        assert request_suggestions()["unknown"] == ["Soup"]
        with Shop.open(shop_path) as shop:
            assert (shop.settings.till_link_token, shop.settings.till_link) == (token, False)
            shop.import_files([write_export(21, ["Soup", "Roll"])])
        assert "has changed" in stderr.readline()
        assert request_suggestions()["suggestions"][0]["product"] == "Roll"

        shop_path.write_bytes(b"no shop" * 100)
        assert shop_path.name in stderr.readline()
        assert request_suggestions()["suggestions"][0]["product"] == "Roll"


def test_serve_rejects_a_port_in_use_without_a_traceback(shop_path):
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        result = CliRunner().invoke(
            main, ["serve", "--shop", str(shop_path), "--port", str(occupied_socket.getsockname()[1])]
        )
    assert result.exit_code == 1
    assert "is in use" in result.stderr
