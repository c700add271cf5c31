"""The lifecycle of the till link. Flask and Waitress are imported only when it starts."""

import errno
import re
import secrets
import socket
from decimal import Decimal
from typing import TYPE_CHECKING

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _

if TYPE_CHECKING:
    from posbasket.insights.suggestions import Suggester
    from posbasket.till_link.server import Server

LOOPBACK_ADDRESS = "127.0.0.1"


def generate_token() -> str:
    """Return a random 128-bit bearer token. It is hexadecimal, so that any till's settings form accepts it."""
    return secrets.token_hex(16)


class TillLink:
    """Serves suggestions from memory, on background threads, to clients that present `token`.

    If `port` is 0, `start` binds a free port and updates `port` and `url`.
    """

    def __init__(self, port: int, token: str) -> None:
        self.port, self._token = port, token
        self._suggester_and_margin: tuple[Suggester, float] | None = None
        self._server: Server | None = None

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK_ADDRESS}:{self.port}"

    def set_suggester(self, suggester: Suggester | None, default_margin: float | Decimal) -> None:
        """Replace the suggester, from any thread. Requests in progress finish with the previous one.

        While `suggester` is None, /suggest returns 503. `default_margin` is the fraction assumed for an unknown cost.
        """
        self._suggester_and_margin = None if suggester is None else (suggester, float(default_margin))

    def start(self) -> None:
        """Start serving, unless already started. Raises PosbasketError for an invalid token or an unavailable port."""
        if self._server:
            return
        if not re.fullmatch(r"[!-~]+", self._token):
            raise PosbasketError(_("The till link needs a token of plain letters and digits, without spaces."))
        from posbasket.till_link.routes import create_app
        from posbasket.till_link.server import Server

        listener = _open_listener(self.port)
        self.port = listener.getsockname()[1]
        self._server = Server(create_app(self._token, lambda: self._suggester_and_margin), listener)

    def stop(self) -> None:
        """Stop serving, if started. The port is released before this returns."""
        if self._server:
            self._server.stop()
            self._server = None


def _open_listener(port: int) -> socket.socket:
    """Listen on `port`. Waitress would bind with SO_REUSEADDR, which lets two programs share a port on Windows."""
    if not 0 <= port < 2**16:
        raise PosbasketError(_("There is no port {port}. Choose one from 1024 to 65535.").format(port=port))
    try:
        return socket.create_server((LOOPBACK_ADDRESS, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = _("Port {port} is in use by another program, or another copy of posbasket. Choose another port.")
        else:
            message = _("This PC does not let the till link use port {port}. Choose another, from 1024 to 65535.")
        raise PosbasketError(message.format(port=port)) from error
