import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from http.client import HTTPConnection

import pytest

from posbasket import PosbasketError, Shop
from posbasket.core.paths import RESOURCES_DIRECTORY
from posbasket.till_link import TillLink, generate_token
from posbasket.till_link.shop_watcher import ShopWatcher


@pytest.fixture
def link(shop_path, token):
    link = TillLink(0, token)
    ShopWatcher(link, shop_path).refresh_suggester()
    link.start()
    yield link
    link.stop()


def get_top_product(response):
    status, body = response
    assert status == 200
    return body["suggestions"][0]["product"]


def test_response_matches_shop_suggest(link, send_request, shop_path):
    status, body = send_request(link.port, {"cart": ["toast", "Moon rock"], "top": 2, "at": "2026-03-21T09:00"})
    with Shop.open(shop_path) as shop:
        expected = shop.suggest(["Toast"], datetime(2026, 3, 21, 9), top=2)
    assert status == 200
    assert [
        (suggestion["product"], suggestion["chance"], suggestion["reason"]) for suggestion in body["suggestions"]
    ] == [(suggestion.product, suggestion.chance, suggestion.reason) for suggestion in expected]
    assert body["suggestions"][0]["product"] == "Coffee"
    assert body["unknown"] == ["Moon rock"]


def test_cart_accepts_product_codes(link, send_request):
    _, body = send_request(link.port, {"cart": [sum(b"Tea")], "at": None})
    assert body["suggestions"][0]["codes"] == [str(sum(b"Scone"))]


def test_manual_example_runs(link, token):
    page = (RESOURCES_DIRECTORY / "manual/developer/till-link.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    example = example.replace("8737", str(link.port)).replace("YOUR-TOKEN", token)
    lines = subprocess.check_output([sys.executable, "-X", "utf8", "-c", example], encoding="utf-8").splitlines()
    assert len(lines) == 2
    assert re.match(r"Coffee \(\d+%\): .*20 of 20", lines[0])


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        (b"", "JSON object"),
        (b"cart=Toast", "JSON object"),
        ('{"cart": ["Crème"]}'.encode("cp1252"), "UTF-8"),
        (b"[" * 50_000, "JSON object"),
        (["Toast"], "JSON object"),
        ({}, '"cart"'),
        ({"cart": "Toast"}, '"cart"'),
        ({"cart": [{"name": "Toast"}]}, '"cart"'),
        ({"cart": ["Toast"] * 501}, "at most 500"),
        ({"basket": []}, '"basket"'),
        ({"cart": [], "top": 0}, '"top"'),
        ({"cart": [], "top": True}, '"top"'),
        ({"cart": [], "top": 51}, '"top" must be a whole number from 1 to 50, not 51'),
        ({"cart": [], "at": "tomorrow"}, '"at"'),
        ({"cart": [], "at": 1772000000}, '"at"'),
        ({"cart": [], "by_margin": "no"}, '"by_margin"'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_body_is_rejected_with_the_cause(link, send_request, body, expected_message):
    status, response_body = send_request(link.port, body)
    assert status == 400
    assert expected_message in response_body["error"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Authorization": None, "method": "GET", "path": "/status"}, 401),
        ({"Host": "shop.example"}, 400),
        ({"Host": "localhost.shop.example"}, 400),
        ({"Host": "localhost:8737"}, 200),
        ({"path": "/import"}, 404),
        ({"method": "DELETE"}, 405),
    ],
)
def test_token_host_and_route_are_validated(link, send_request, options, expected):
    status, response_body = send_request(link.port, {"cart": []}, **options)
    assert status == expected
    assert ("error" in response_body) == (expected != 200)


def test_server_listens_only_on_loopback(link):
    assert link._server._waitress.socket.getsockname() == ("127.0.0.1", link.port)


def test_oversized_body_is_rejected(link, send_request):
    status, response_body = send_request(link.port, {"cart": ["x" * 70_000]})
    assert (status, response_body["error"]) == (413, "A request may hold at most 65,536 bytes.")


def test_huge_content_length_is_rejected_before_the_body_is_sent(link):
    connection = HTTPConnection("127.0.0.1", link.port, timeout=60)
    connection.request("POST", "/suggest", headers={"Content-Length": str(10**9)})
    assert connection.getresponse().status == 413
    connection.close()


def test_response_is_503_without_a_suggester(link, send_request):
    link.set_suggester(None, 0.6)
    assert send_request(link.port, {"cart": []})[0] == 503
    assert send_request(link.port, method="GET", path="/status")[1]["ready"] is False


def test_requests_are_served_during_a_write_transaction(link, send_request, shop_path):
    with Shop.open(shop_path) as shop, shop.transaction(), ThreadPoolExecutor(4) as executor:
        top_products = executor.map(
            lambda name: get_top_product(send_request(link.port, {"cart": [name]})), ["Toast", "Tea"] * 10
        )
        assert list(top_products) == ["Coffee", "Scone"] * 10


def test_watcher_refreshes_only_after_a_change(link, send_request, shop_path, write_export):
    watcher = ShopWatcher(link, shop_path)
    assert watcher.refresh_suggester()
    assert not watcher.refresh_suggester()
    with Shop.open(shop_path) as shop:
        shop.import_files([write_export(21, ["Soup", "Roll"])])
    assert watcher.refresh_suggester()
    assert get_top_product(send_request(link.port, {"cart": ["Soup"]})) == "Roll"


def test_port_in_use_raises_a_clear_error(link):
    with pytest.raises(PosbasketError, match=f"Port {link.port} is in use"):
        TillLink(link.port, generate_token()).start()


def test_empty_token_is_rejected():
    with pytest.raises(PosbasketError, match="needs a token"):
        TillLink(0, "").start()


def test_stop_releases_the_port_while_a_client_is_connected(link, send_request, token):
    connection = HTTPConnection("127.0.0.1", link.port, timeout=60)
    connection.request("GET", "/status", headers={"Authorization": f"Bearer {token}"})
    connection.getresponse().read()
    link.stop()
    assert connection.sock.recv(1) == b""
    connection.close()
    assert "till link" not in [thread.name for thread in threading.enumerate()]
    socket.create_server(("127.0.0.1", link.port)).close()
    link.start()
    assert get_top_product(send_request(link.port, {"cart": ["Toast"]})) == "Coffee"
