"""The rendered book, in a browser with no network. Needs `make book` first, and Chromium."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from soundscene.resources import BOOK, ROOT

pytestmark = pytest.mark.full

HTML = ROOT / "_build" / "runs" / "synthetic" / "html"
PAGES = sorted(path.stem for path in BOOK.iterdir() if path.suffix in (".md", ".ipynb"))
FAULTS = """() => {
  const all = selector => [...document.querySelectorAll("article " + selector)];
  const scrolls = node => node.tagName != "ARTICLE" &&
    (/auto|scroll/.test(getComputedStyle(node).overflowX) || scrolls(node.parentElement));
  const faults = {
    equations: all(".math").filter(node => !node.querySelector("mjx-container")),
    mathErrors: all("mjx-merror"),
    images: all("img").filter(node => !node.naturalWidth || !node.alt || /\\.png$/.test(node.alt)),
    players: all("audio").filter(node => !(node.duration > 0)),
    clipped: all("table").filter(
      node => node.getBoundingClientRect().right > innerWidth && !scrolls(node)),
    dumps: all(".output").filter(node => / at 0x|^<Figure|^<Axes/.test(node.innerText)),
    markup: all("p").filter(node => /\\{(glue|cite|doc|ref|eq)\\b/.test(node.innerText)),
    units: all("p").filter(node => /\\d %/.test(node.innerText) && !node.querySelector("code")),
    code: innerWidth < 768 ? [] : all(".cell_input pre").filter(
      node => node.scrollWidth > node.clientWidth),
    tooWide: document.documentElement.scrollWidth > innerWidth ? [document.body] : [],
  };
  return Object.entries(faults).flatMap(
    ([name, nodes]) => nodes.map(node => name + ": " + node.outerHTML.slice(0, 120)));
}"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    assert chromium, "Chromium is not on the PATH"
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize(("width", "scheme"), [(1400, "light"), (390, "dark")])
@pytest.mark.parametrize("name", PAGES)
def test_a_page_shows_everything_offline(browser, name, width, scheme):
    size = {"width": width, "height": 900}
    with browser.new_page(viewport=size, color_scheme=scheme, offline=True) as page:
        page.goto((HTML / "book" / f"{name}.html").as_uri())
        page.evaluate("() => window.MathJax?.startup?.promise")
        page.wait_for_function("[...document.querySelectorAll('audio')].every(a => a.readyState)")
        assert page.evaluate(FAULTS) == []
        for link in page.eval_on_selector_all("article a[href]", "links => links.map(a => a.href)"):
            if link.startswith("file:"):
                assert Path(unquote(urlsplit(link).path)).exists(), link


def test_search_finds_a_chapter(browser):
    with browser.new_page(offline=True) as page:
        page.goto((HTML / "search.html").as_uri() + "?q=gammatone")
        assert page.wait_for_selector("#search-results a[href*='wavelets']")


def test_the_menu_opens_on_a_phone(browser):
    with browser.new_page(viewport={"width": 390, "height": 800}, offline=True) as page:
        page.goto((HTML / "book" / "intro.html").as_uri())
        page.locator(".primary-toggle:visible").first.click()
        page.locator(".bd-links a[href='mfcc.html']:visible").click()
        page.wait_for_url("**/mfcc.html")
        assert page.locator("article h1").is_visible()
