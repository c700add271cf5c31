"""A stoppable Waitress server on a background thread."""

import logging
import socket
import sys
import threading
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from posbasket.till_link.routes import MAX_BODY_BYTES

LOOP_TIMEOUT_SECONDS = 30  # an idle event loop wakes only to close inactive connections
# A request acquires the GIL about 30 times, so the default switch interval of 5 ms would stall it during an import.
SWITCH_INTERVAL_SECONDS = 0.0002


class Server:
    """Serves `app` from construction until `stop`. It takes ownership of the listening socket `listener`."""

    def __init__(self, app: Flask, listener: socket.socket) -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # concurrent requests queue routinely
        self._socket_map: dict[int, Any] = {}
        self._waitress = create_server(
            app,
            self._socket_map,
            sockets=[listener],
            threads=2,
            ident="posbasket",
            max_request_header_size=16_384,
            max_request_body_size=4 * MAX_BODY_BYTES,  # below this, the app's 413 response states the limit
            asyncore_loop_timeout=LOOP_TIMEOUT_SECONDS,
        )
        self._original_switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
        self._stop_requested = False
        self._thread = threading.Thread(target=self._run_event_loop, name="till link", daemon=True)
        self._thread.start()

    def _run_event_loop(self) -> None:
        while not self._stop_requested:
            wasyncore.loop(LOOP_TIMEOUT_SECONDS, map=self._socket_map, count=1)

    def stop(self) -> None:
        """Stop the threads, close all sockets and restore the interpreter's switch interval."""
        self._stop_requested = True
        self._waitress.pull_trigger()
        self._thread.join()
        self._waitress.task_dispatcher.shutdown()
        for channel in list(self._waitress.active_channels.values()):
            channel.handle_close()
        self._waitress.close()
        sys.setswitchinterval(self._original_switch_interval)
