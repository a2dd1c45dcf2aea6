"""libcensus report --html, in Chromium."""

import base64
import re

import pytest
import spool_format as spool
from harness import succeed, wait_until

pytestmark = pytest.mark.needs_packages

MARKUP = "/apps/</script><img src=x onerror=document.title='broken'><!--@DATA@&amp;"
DAY = 86400 * spool.SECOND


def look(site, browser, *options):
    assert succeed(site.with_database("report", "--html", "page.html", *options)) == ""
    assert not re.search("https?:", (site.dir / "page.html").read_text())
    browser.open(f"file://{site.dir}/page.html")
    assert browser.errors() == []


@pytest.mark.needs_root
def test_the_page_shows_the_centre(centre, browser):
    centre.catalog("flag", "fftw/<3.3.9", "--note", "<b>old</b>")
    spool.append(centre, spool.start(MARKUP, key=9))
    centre.collect()
    look(centre, browser)
    assert browser.texts("#totals dd") == ["3", "2", "3", "6", "unknown"]
    browser.press("#top button", "launches")
    assert browser.texts("#top .name, #top .number") == ["fftw", "4", "secret-idea", "1"]
    assert browser.texts("#linkage .number") == ["3 of 4 static"]
    assert browser.texts("#adoption h3, #adoption .legend > span") == ["fftw", "3.3.10", "3.3.8"]
    browser.press("#adoption summary", "Figures")
    assert browser.find("#adoption details td.number").is_displayed()
    flag = browser.texts("#flags td")
    assert flag[:3] + flag[-1:] == ["fftw <3.3.9", "deprecated", "2", "<b>old</b>"]
    browser.type("#executables input", "ONERROR img")
    assert browser.column("executables", 1) == [MARKUP]
    browser.press("#packages th button", "version")
    assert browser.column("packages", 2) == ["1", "3.3.8", "3.3.10", "4.1"]
    assert browser.evaluate("[document.title, document.images.length]") == ["Software in use", 0]
    assert not browser.find("#sample").is_displayed() and browser.errors() == []


@pytest.mark.needs_root
def test_the_summary_of_a_flag_agrees_with_its_list_and_leads_there(site, browser):
    old, new = (f"/sw/software/blas/{version}/libblas.a" for version in "12")
    for uid, path in [(7001, "/build/out"), (7002, "/home/b/solver")]:
        spool.append(site, spool.start(path, stamp=b"a" * 16), uid=uid)
    spool.append(site, spool.link(b"a" * 16, old, spool.NOON - DAY), uid=7001)
    spool.append(site, spool.link(b"b" * 16, new, spool.NOON + DAY), uid=7001)
    site.collect()
    site.catalog("flag", "blas/1", "--faulty")
    assert len(site.report("flagged")) == 2
    look(site, browser)
    browser.press("#attention a", "1 user")
    assert browser.evaluate("document.activeElement.id") == "flagged"
    assert (browser.column("flags", 3), browser.column("flagged", 3)) == (["1"], ["7002"])
    browser.type("#search input", "faulty\n")
    assert browser.column("flagged", 3) == ["7002"] and browser.column("packages", 1) == []


@pytest.fixture
def many(site):
    """A long list, in which one program has a large figure and a script."""
    script = spool.field(spool.SCRIPT, "/home/" + "a-long-directory/" * 6 + "fit.py")
    starts = [spool.start(f"/apps/p{key:04}", key=key) for key in range(2, 5002)]
    busy = spool.start("/apps/busy", script, spool.variables(SLURM_JOB_ID=1))
    spool.append(site, *starts, *[busy] * 2138, spool.watched(0, 3600, cores=267684))
    spool.append(site, spool.start("/apps/p0007", key=7), uid=7005)
    site.collect()
    site.write("sw/software/idle/1/lib/libidle.a", "!<arch>\n")
    site.catalog("scan", "sw")
    return site


@pytest.mark.needs_root
def test_searching_sorting_and_more_by_keyboard(many, browser):
    look(many, browser)
    assert browser.texts("#executables .count")[0].startswith(
        "Showing 10 of 5,000 rows. The list is cut"
    )
    assert browser.column("unused", 5) == ["never"]
    for words, found in [
        ("2,138", "/apps/busy"),
        ("7005", "/apps/p0007"),
        ("p4999", "/apps/p4999"),
    ]:
        browser.type("#executables input", words)
        assert browser.column("executables", 1) == [found]
    browser.type("#executables input", "apps")
    for _ in range(2):
        browser.press("#executables th button", "script")
        assert browser.column("executables", 1)[0] == "/apps/busy"
    browser.press("#executables > button", "Show more")
    assert browser.evaluate("document.activeElement.sectionRowIndex") == 10
    assert len(browser.column("executables", 1)) == 110


@pytest.mark.needs_root
def test_on_a_phone_and_on_paper_nothing_is_lost(many, browser):
    look(many, browser)
    for width in (360, 700, 900):
        browser.resize(width)
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
    browser.type("#executables input", "apps")
    dark = [{"name": "prefers-color-scheme", "value": "dark"}]
    browser.driver.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"media": "print", "features": dark}
    )
    colours = browser.evaluate(
        "((it) => [it.backgroundColor, it.color])(getComputedStyle(document.body))"
    )
    printed = browser.driver.execute_cdp_cmd(
        "Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69}
    )
    browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "", "features": []})
    assert colours == ["rgb(255, 255, 255)", "rgb(27, 36, 48)"]
    (many.dir / "page.pdf").write_bytes(base64.b64decode(printed["data"]))
    text = succeed(many.plain("pdftotext -layout page.pdf -"))
    assert re.search(r"/apps/busy .* 2,138 +267,684 +2023-11-15\n", text)
    assert "Showing 10 of 5,000 rows that hold “apps”" in text


def test_a_period_without_data_gets_no_figures_and_no_advice(site, browser):
    look(site, browser)
    assert browser.texts("#notice") == ["No data for this period."]
    spool.append(site, spool.start())
    site.collect()
    look(site, browser, "--since", "2100")
    assert browser.texts("#notice")[0].startswith(
        "No data for this period. default has records from"
    )
    assert browser.texts("main") == [""]
    assert site.report("coverage --since 2100", "finding amount") == [("nodes heard", 0)]
    assert "cannot write /dev/full" in site.with_database("report", "--html", "/dev/full").stderr


@pytest.mark.needs_root
def test_hours_and_a_flame_graph(centre, browser):
    spool.append(centre, spool.start("/apps/solver"), spool.samples(0, "/apps/solver", 7200))
    centre.collect()
    look(centre, browser)
    assert browser.texts("#hours td")[:4] == ["/apps/solver", "", "100", "2"]

    folded = centre.write("folded", "app;main;<b>solve</b> 30\r\napp;main;read 10\r\n")
    browser.find("#flames input").send_keys(str(folded))
    wait_until(lambda: browser.texts("#flames button"))
    solve = "<b>solve</b>: 75%, 30 samples"
    assert browser.texts("#flames button")[3:] == [solve, "read: 25%, 10 samples"]
    browser.press("#flames button", solve)
    assert browser.texts("#flames button") == [solve]

    browser.find("#flames input").send_keys(str(centre.write("other", "no stack\n")))
    wait_until(lambda: browser.texts("#flames .warns"))
    assert "Line 1" in browser.texts("#flames .warns")[0] and browser.errors() == []
