import json
from http.client import HTTPConnection

import pytest

from posbasket import Shop

TOKEN = "0123456789abcdef"


@pytest.fixture
def send_request():
    """Sends one authenticated request to a loopback port, and returns the status code and the parsed JSON body."""

    def send_request(port, body=None, method="POST", path="/suggest", **headers):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        try:
            headers = {"Authorization": f"Bearer {TOKEN}"} | headers
            payload = body if isinstance(body, bytes | None) else json.dumps(body)
            connection.request(method, path, payload, {name: value for name, value in headers.items() if value})
            response = connection.getresponse()
            return response.status, json.load(response)
        finally:
            connection.close()

    return send_request


@pytest.fixture
def token():
    return TOKEN


@pytest.fixture
def write_export(tmp_path):
    """Writes an export for the given day of March 2026, with 20 receipts for each basket, and returns its path."""

    def write_export(day, *baskets):
        path = tmp_path / f"sales-{day}.csv"
        rows = [
            f"{day}{number:03},2026-03-{day:02} 09:{number % 60:02},{product},{sum(product.encode())},2.50"
            for number, basket in enumerate(baskets * 20)
            for product in basket
        ]
        path.write_text("\n".join(["Receipt,Date,Product,SKU,Price", *rows]), encoding="utf-8")
        return path

    return write_export


@pytest.fixture
def shop_path(tmp_path, write_export):
    with Shop.open(tmp_path / "cafe.posbasket") as shop:
        shop.import_files([write_export(20, ["Toast", "Coffee"], ["Tea", "Scone"], ["Crème brûlée"])])
    return tmp_path / "cafe.posbasket"
