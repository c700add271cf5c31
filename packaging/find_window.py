"""Find and close the windows of another process, on Windows or X11."""

import ctypes
import subprocess
import sys

if sys.platform == "win32":
    from ctypes import wintypes

    WM_CLOSE = 0x0010
    user32 = ctypes.windll.user32

    def find_windows(process_id: int) -> list[int]:
        """Return the handles of its visible Qt windows only, because a failed start shows an error dialog."""
        handles = []

        def collect_window(handle: int, _: int) -> bool:
            owner_id, class_name = wintypes.DWORD(), ctypes.create_unicode_buffer(100)
            user32.GetWindowThreadProcessId(handle, ctypes.byref(owner_id))
            user32.GetClassNameW(handle, class_name, len(class_name))
            if owner_id.value == process_id and class_name.value.startswith("Qt") and user32.IsWindowVisible(handle):
                handles.append(handle)
            return True

        user32.EnumWindows(ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)(collect_window), 0)
        return handles

    def close_windows(process: subprocess.Popen[bytes]) -> None:
        for handle in find_windows(process.pid):
            user32.PostMessageW(handle, WM_CLOSE, 0, 0)

else:

    def find_windows(process_id: int) -> list[int]:
        """Return the X11 ids of its visible windows."""
        command = ["xdotool", "search", "--onlyvisible", "--pid", str(process_id)]
        return list(map(int, subprocess.run(command, capture_output=True, check=False).stdout.split()))

    def close_windows(process: subprocess.Popen[bytes]) -> None:
        process.terminate()  # a virtual display has no window manager to send a close request
