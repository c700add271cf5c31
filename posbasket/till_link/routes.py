"""The till link's Flask application: authentication, routes and JSON errors. All routes are read-only."""

import hmac
import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from posbasket import __version__
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.till_link.validation import parse_request

if TYPE_CHECKING:
    from posbasket.insights.suggestions import Suggester

MAX_BODY_BYTES = 65_536
# Prevents DNS rebinding: a web page can resolve its own domain to this PC, but cannot forge these Host values.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?", re.IGNORECASE)


def create_app(token: str, get_suggester: Callable[[], tuple[Suggester, float] | None]) -> Flask:
    """Create the app. On each request, `get_suggester` returns the current `(suggester, default_margin)` or None."""
    app = Flask(__name__, static_folder=None)

    @app.before_request
    def validate_request() -> None:
        if not _LOOPBACK_HOST.fullmatch(request.headers.get("Host", "")):
            abort(400, _("The Host header must be 127.0.0.1 or localhost."))
        scheme, _separator, client_token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(client_token.strip().encode(), token.encode()):
            abort(401, _("Send the token from posbasket's settings in the header Authorization: Bearer TOKEN."))
        if (request.content_length or 0) > MAX_BODY_BYTES:
            abort(413, _("A request may hold at most {size:,} bytes.").format(size=MAX_BODY_BYTES))

    @app.get("/status")
    def get_status() -> Response:
        current = get_suggester()
        return jsonify(version=__version__, ready=bool(current), baskets=current[0].basket_count if current else 0)

    @app.post("/suggest")
    def suggest_products() -> Response:
        query = parse_request(request.get_data())
        if not (current := get_suggester()):
            abort(503, _("posbasket has not analysed the sales yet. Try again in a moment."))
        suggester, default_margin = current
        suggestions = suggester.suggest(query.cart, query.at, query.top, query.by_margin, default_margin)
        return jsonify(
            suggestions=[
                vars(suggestion) | {"codes": suggester.get_product_codes(suggestion.product)}
                for suggestion in suggestions
            ],
            unknown=suggester.find_unknown_entries(query.cart),
        )

    app.register_error_handler(PosbasketError, lambda error: (jsonify(error=str(error)), 400))
    app.register_error_handler(HTTPException, _to_json_response)
    return app


def _to_json_response(error: HTTPException) -> Response:
    is_unknown_route = error.code in (404, 405)
    message = _("The till link answers POST /suggest and GET /status.") if is_unknown_route else error.description
    response = Response(json.dumps({"error": message}), error.code, error.get_headers(), mimetype="application/json")
    if error.code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
