"""Headless Chromium, and the app on a loopback port for it to open."""

import shutil
import socket
import threading
from contextlib import contextmanager

import uvicorn
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as browser:
        yield browser


@contextmanager
def serving(app):
    """In a thread of this process, so that the app has the test's own model and clock. Gives its address."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def watched_page(browser, url, **options):
    """Fails its test on a script error, a breach of the policy, or a request that leaves this machine."""
    faults = []
    options = {"viewport": {"width": 1360, "height": 860}, "timezone_id": "UTC", "locale": "en-GB", **options}
    with browser.new_context(base_url=url, **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        yield page
    assert faults == []


def say(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def tab_to(page, target, key="Tab"):
    expect(target).to_be_attached()
    for presses in range(1, 60):
        page.keyboard.press(key)
        if target.evaluate("element => element === document.activeElement"):
            return presses
    raise AssertionError("the Tab key never gets there")


def message(page, text):
    return page.locator(".message").filter(has=page.locator("> .text", has_text=text))


def act_on(page, text, action):
    message(page, text).hover()
    message(page, text).get_by_role("button", name=action).click()


def confirm(page, verb):
    page.get_by_role("dialog").get_by_role("button", name=verb).click()
