"""Serves the app and drives it in Chromium, for the browser tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.drawings import STROKES

COMMAND = str(Path(sys.executable).with_name("mnist-express"))
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
NGINX = shutil.which("nginx")

# As little as lets Streamlit's WebSocket through; each test adds its own headers.
NGINX_SETTINGS = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port};
    location / {{
      proxy_pass {url}; proxy_http_version 1.1; proxy_buffering off;
      proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade; {headers}
    }}
  }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def served(artifacts, script=None):
    """Yield the URL and the process of `mnist-express app`, or of `streamlit run script`."""
    port = free_port()
    command = [COMMAND, "app", "--no-browser", "--port", str(port)]
    if script:
        command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}"]
        command += ["--server.address=127.0.0.1", "--server.headless=true"]
        command += ["--browser.gatherUsageStats=false"]
    environment = os.environ | {
        "MNIST_EXPRESS_ARTIFACTS": str(artifacts),
        "MNIST_EXPRESS_OWNER": "",
    }
    folder = Path(script).parent if script else None
    with _running(command, port, env=environment, cwd=folder) as process:
        yield f"http://127.0.0.1:{port}", process


@contextmanager
def proxied(url, folder, headers):
    """Yield the URL of an nginx in front of `url`."""
    port, settings = free_port(), folder / "nginx.conf"
    lines = "".join(f"proxy_set_header {name} {value};" for name, value in headers.items())
    settings.write_text(NGINX_SETTINGS.format(port=port, url=url, headers=lines))
    with _running([NGINX, "-p", folder, "-c", settings, "-e", "stderr"], port):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def _running(command, port, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    try:
        for _ in range(300):
            with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=5)) as probe:
                probe.request("GET", "/_stcore/health")
                if probe.getresponse().status == 200:
                    break
            time.sleep(0.1)
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium(*options):
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*quiet, *options])


def settle(page):
    """Wait until the page's script has run and is drawn, and has not been started again."""
    script = """() => {
      const idle = document.querySelector('[data-test-script-state="notRunning"] h1')
        && !document.querySelector('[data-testid="stSkeleton"]');
      window.idleSince = idle ? window.idleSince || performance.now() : 0;
      return idle && performance.now() - window.idleSince > 250 && !(window.idleSince = 0);
    }"""
    page.wait_for_function(script, timeout=150_000)


def visit(page, url):
    page.goto(url)
    settle(page)
    return page


def link_to(page, title):
    """A page's link in the bar."""
    return page.locator(".st-key-bar").get_by_role("link", name=title, exact=True)


def canvas_points(page, stroke, left=60, top=70):
    canvas = page.locator("canvas.upper-canvas")
    box = canvas.bounding_box()
    zoom = box["width"] / int(canvas.get_attribute("width"))
    return [(box["x"] + (left + x) * zoom, box["y"] + (top + y) * zoom) for x, y in stroke]


def drag(page, points, *, lift=True):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=3)
    if lift:
        page.mouse.up()


def draw(page, text):
    for place, character in enumerate(text):
        for stroke in STROKES[character]:
            drag(page, canvas_points(page, stroke, 60 + 145 * place))


def answer(page):
    return page.locator('[role="status"][data-answer]')


def expect_answer(page, text):
    expect(answer(page)).to_have_attribute("data-answer", text)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, text):
    page.get_by_test_id("stButtonGroup").get_by_text(text, exact=True).click()


def upload(page, files, place=0):
    payload = [
        {"name": n, "mimeType": "application/octet-stream", "buffer": c} for n, c in files.items()
    ]
    page.locator("input[type=file]").nth(place).set_input_files(payload)
    settle(page)


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    return Path(download.value.path())
