"""Starts Streamlit with safe settings."""

import ipaddress
import os
import socket
import sys
import threading
import time
import webbrowser
from pathlib import Path

from mnist_express.errors import as_input_error

SCRIPT = Path(__file__).parents[1] / "ui" / "main.py"


def serve(host: str, port: int, folder: Path | None, *, browser: bool, trust: bool) -> None:
    with as_input_error(f"Cannot listen on {host}, port {port}. Choose another --port or --host"):
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address[:2], family=family).close()
    loopback = ipaddress.ip_address(address[0]).is_loopback
    os.environ["MNIST_EXPRESS_OWNER"] = "everyone" if trust else "local" if loopback else ""
    if folder:
        os.environ["MNIST_EXPRESS_ARTIFACTS"] = str(folder.expanduser().resolve())
    if browser:
        threading.Thread(target=_open_browser, args=(host, port), daemon=True).start()

    from streamlit.web.cli import main

    # The other settings are in the .streamlit folder beside the script.
    settings = {"server.address": host, "server.port": port, "browser.serverAddress": host}
    sys.argv = ["streamlit", "run", str(SCRIPT), *(f"--{k}={v}" for k, v in settings.items())]
    main()


def _open_browser(host: str, port: int) -> None:
    host = "localhost" if host in ("0.0.0.0", "::") else host
    for _ in range(100):
        try:
            socket.create_connection((host, port), timeout=1).close()
        except OSError:
            time.sleep(0.2)
        else:
            webbrowser.open(f"http://{f'[{host}]' if ':' in host else host}:{port}")
            return
