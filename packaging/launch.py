"""The entry point of both executables."""

import sys

from posbasket.cli import main

try:
    main()
except ImportError:
    import system_packages

    # The graphics and font libraries are not bundled, and a server without a desktop may lack them.
    if missing := system_packages.find_missing(system_packages.QT):
        sys.exit(system_packages.format_install_advice(missing))
    raise
