"""Who is at the other end, and which stored runs they may open."""

import ipaddress
import os
from contextlib import suppress
from urllib.parse import urlsplit

import streamlit as st

from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.manage import clear_preset_name
from mnist_express.artifacts.report_file import Report
from mnist_express.errors import InputError
from mnist_express.recipe import PRESETS

_PROXY_HEADERS = ("X-Forwarded-For", "X-Forwarded-Host", "Forwarded", "X-Real-Ip", "Via")


def is_owner() -> bool:
    mode = os.environ.get("MNIST_EXPRESS_OWNER")
    return mode == "everyone" or (mode == "local" and _is_direct())


def visible_reports() -> tuple[dict[str, Report], list[str]]:
    """The reports that this tab may open, and for the owner a line for each damaged one."""
    reports, problems = Artifacts().reports()
    if is_owner():
        return reports, problems
    return {name: report for name, report in reports.items() if report["shared"]}, []


def check_visible(name: str) -> None:
    """To a visitor, a run that is not shared is the same as none."""
    clear_preset_name(Artifacts(), name)
    if name in PRESETS or is_owner():
        return
    with suppress(InputError):
        if Artifacts().report(name)["shared"]:
            return
    raise InputError(f"There is no run {name} here.")


def _is_direct() -> bool:
    """Whether the browser's address bar holds this server's own loopback address and port.

    A proxy need not announce itself, and may rewrite Host; it passes the browser's Origin on.
    """
    if not (headers := st.context.headers):  # no request at all, as in a script
        return True
    with suppress(ValueError):
        origin = urlsplit(headers.get("Origin", ""))
        return (
            not any(name in headers for name in _PROXY_HEADERS)
            and origin.netloc == headers.get("Host")
            and (origin.port or 80) == st.get_option("server.port")
            and (
                origin.hostname == "localhost"
                or ipaddress.ip_address(origin.hostname or "").is_loopback
            )
        )
    return False
