"""Allows one window per data directory. A second process forwards its request over a local socket and exits."""

import hashlib
import os
import sys

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from posbasket.core.paths import get_data_directory

SOCKET_TIMEOUT_MS = 3000
ASFW_ANY = -1  # Win32: any process may set the foreground window


class SingleInstance(QObject):
    request_received = Signal(str)  # the `request` that another process passed to `acquire_or_forward`

    def __init__(self) -> None:
        super().__init__()
        self._server_name = "posbasket-" + hashlib.sha256(os.fsencode(get_data_directory())).hexdigest()[:16]
        self._lock = QLockFile(str(get_data_directory() / "window.lock"))
        self._lock.setStaleLockTime(0)  # the lock is stale only when its process has exited
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._read_request)

    def acquire_or_forward(self, request: str) -> bool:
        """Acquire the instance lock, or send the single-line `request` to the process that holds it.

        Returns True if the caller should open a window: it holds the lock, or the lock's holder cannot be reached.
        """
        if self._lock.tryLock(0):
            QLocalServer.removeServer(self._server_name)
            self._server.listen(self._server_name)
            return True
        socket = QLocalSocket()
        socket.connectToServer(self._server_name)
        if not socket.waitForConnected(SOCKET_TIMEOUT_MS):
            return True
        if sys.platform == "win32":  # without this permission, the first window can only flash in the taskbar
            import ctypes

            ctypes.windll.user32.AllowSetForegroundWindow(ASFW_ANY)
        socket.write(os.fsencode(request) + b"\n")
        socket.waitForBytesWritten(SOCKET_TIMEOUT_MS)
        socket.disconnectFromServer()
        return False

    def release_lock(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _read_request(self) -> None:
        socket = self._server.nextPendingConnection()
        # Blocking is acceptable, because the client writes immediately after connecting.
        if socket.canReadLine() or socket.waitForReadyRead(SOCKET_TIMEOUT_MS):
            self.request_received.emit(os.fsdecode(bytes(socket.readLine().data()).rstrip(b"\n")))
        socket.deleteLater()
