import http.client
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from board import Game
from board.sgf import Record
from tests.helpers import COMMAND, FINISHED, diagram

BROWSER = os.environ.get("ALPHAZERO_TEST_BROWSER") or shutil.which("chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def server():
    with subprocess.Popen(
        [*COMMAND, "play", "--no-browser", "--port=0", "--threads=1"], stdout=-1, text=True
    ) as process:
        process.address = re.search(r"http\S+", process.stdout.readline())[0]
        yield process
        process.terminate()


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("Chromium is not installed; ALPHAZERO_TEST_BROWSER can name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=QUIET)


@pytest.fixture
def page(browser, server):
    page, troubles = browser.new_page(viewport={"width": 1100, "height": 720}), []
    page.on("pageerror", troubles.append)
    page.on("request", lambda request: server.address[:-1] in request.url or troubles.append(request.url))
    page.goto(server.address)
    expect(page.locator("#status")).to_have_text("Your move.")
    yield page
    page.close()
    assert not troubles


def click(page, row, column, size=9):
    step = page.locator("#board").bounding_box()["width"] / (size + 1)
    page.click("#board", position={"x": step * (column + 1), "y": step * (row + 1)})


def expect_stones(page, count):
    expect(page.locator(".stone")).to_have_count(count)
    expect(page.locator("body")).to_have_attribute("data-busy", "false")


def open_sgf(page, text):
    page.set_input_files("#file", {"name": "g.sgf", "mimeType": "text/plain", "buffer": text.encode()})


def test_play_hint_shading_reload_undo_and_save(page):
    click(page, 2, 6)
    expect_stones(page, 2)
    click(page, 2, 6)
    expect(page.locator("#status")).to_have_text("G7 is occupied.")
    page.click("#back")
    page.click("#forward")
    page.click("#hint")
    expect(page.locator(".hint.best")).to_have_count(1)
    page.check("#show-ownership")
    expect(page.locator(".owned-black").first).to_be_visible()
    expect(page.locator("#graph .share")).to_have_count(1)
    page.reload()
    expect_stones(page, 2)
    with page.expect_download() as download:
        page.click("#save")
    assert Game.from_sgf(Path(download.value.path()).read_bytes()).moves[0] == (1, 24)
    page.click("#undo")
    expect_stones(page, 0)


def test_a_handicap_game_as_white_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.click("#new")
    for name, value in {"size": "13", "colour": "white", "level": "1"}.items():
        page.select_option(f"[name={name}]", value)
    page.fill("[name=handicap]", "4")
    page.click("#start")
    expect_stones(page, 4)
    click(page, 6, 6, size=13)
    expect_stones(page, 6)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.click("#resign")
    expect(page.locator("#status")).to_have_text("Black wins by resignation.")


def test_the_final_count_and_a_dispute(page):
    game = diagram(FINISHED, komi=6.5)
    game.setup(black=["C3", "B2", "B4"], white=["G3", "H2", "H4"])
    open_sgf(page, game.to_sgf())
    page.click("#resume")
    page.click("#pass")
    expect(page.locator("#status")).to_contain_text("Black wins by 2.5.")
    expect(page.locator(".dead")).to_have_count(2)
    click(page, 6, 1)
    expect(page.locator("#status")).to_contain_text("White wins")
    page.reload()
    expect(page.locator(".dead")).to_have_count(1)


def test_text_from_a_file_stays_text_and_a_bad_file_loses_nothing(page):
    markup, record = "<img src=x onerror=alert(1)>", Record.parse("(;SZ[9];B[ee])")
    record.set_info(PB=markup, RE=markup)
    record.annotate({1: markup}, {})
    open_sgf(page, record.text())
    for place in ("#black b", "#comment", "#status"):
        expect(page.locator(place)).to_contain_text(markup)
    assert page.locator("img").count() == 0
    open_sgf(page, "not a game")
    expect(page.locator("#status")).to_contain_text("Cannot read that file")
    expect_stones(page, 1)


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({"X-Alphazero": "1"}, "{}", 200),
        ({}, "{}", 403),
        ({"X-Alphazero": "1", "Origin": "http://other.invalid"}, "{}", 403),
        ({"X-Alphazero": "1", "Host": "other.invalid"}, "{}", 400),
        ({"X-Alphazero": "1"}, "[", 400),
        ({"X-Alphazero": "1"}, '{"size": 99}', 400),
    ],
)
def test_only_the_page_itself_is_answered(server, headers, body, status):
    connection = http.client.HTTPConnection(urlsplit(server.address).netloc)
    connection.request("POST", "/api/new", body, headers)
    response = connection.getresponse()
    assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (status, None)
    assert {each.laddr.ip for each in psutil.Process(server.pid).net_connections()} == {"127.0.0.1"}
