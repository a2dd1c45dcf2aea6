"""libcensus report --html, in Chromium."""

import html
import json
import re

import pytest
import spool_format as spool
from harness import succeed

pytestmark = pytest.mark.needs_packages

MARKUP = "/apps/</script><img src=x onerror=document.title='broken'><!--@DATA@&amp;"

# Runs after the page's own script, and leaves what it sees in an attribute.
PROBE = """<script>
const every = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => every(selector).map((node) => node.textContent);
const click = (selector, text) => every(selector).find((b) => b.textContent == text).click();
function search(id, text) {
  const input = document.querySelector(`#${id} input`);
  input.value = text;
  input.dispatchEvent(new Event("input"));
  return texts(`#${id} tbody td:first-child`);
}
document.body.dataset.seen = JSON.stringify([%s]);
</script>"""


def look(site, *expressions, options=(), warning=""):
    outcome = site.with_database("report", "--html", "page.html", *options)
    assert outcome[:2] == (0, "") and warning in outcome.stderr and (warning or not outcome.stderr)
    page = (site.dir / "page.html").read_text()
    assert not re.search("https?:", page)
    site.write("probed.html", page + PROBE % ",".join(expressions))
    browser = """chromium --headless --no-sandbox --disable-gpu --disable-background-networking
                 --enable-logging=stderr --dump-dom""".split()
    browser.append("--host-resolver-rules=MAP * ~NOTFOUND")
    outcome = site.plain([*browser, site.dir / "probed.html"], {"HOME": str(site.dir)})
    assert "CONSOLE" not in outcome.stderr
    return json.loads(html.unescape(re.search('data-seen="(.*?)"', succeed(outcome))[1]))


@pytest.mark.needs_root
def test_the_page_shows_the_centre(centre):
    centre.catalog("flag", "fftw/<3.3.9", "--note", "<b>old</b>")
    spool.append(centre, spool.start(MARKUP, key=9))
    centre.collect()
    totals, top, linkage, adoption, flag, found, ordered, untouched = look(
        centre,
        'texts("#totals dd")',
        '(click("#top button", "launches"), texts("#top .name, #top .number"))',
        'texts("#linkage .number")',
        'texts("#adoption h3, #adoption .legend span")',
        'texts("#flags td")',
        'search("executables", "ONERROR img")',
        '(click("#packages th button", "version"), texts("#packages td:nth-child(2)"))',
        '[document.title, document.images.length, document.getElementById("sample").hidden]',
    )
    assert totals == ["3", "2", "3", "6", "unknown"]
    assert (top, linkage) == (["fftw", "4", "secret-idea", "1"], ["75% static"])
    assert adoption == ["fftw", "3.3.10", "3.3.8"]
    assert flag[:3] + flag[-1:] == ["fftw <3.3.9", "deprecated", "2", "<b>old</b>"]
    assert (found, ordered) == ([MARKUP], ["1", "3.3.8", "3.3.10", "4.1"])
    assert untouched == ["Software in use", 0, True]


def test_the_limit_is_stated(site):
    spool.append(site, *(spool.start(f"/apps/p{key:04}", key=key) for key in range(5001)))
    site.collect()
    count, found = look(site, 'texts("#executables .count")[0]', 'search("executables", "p4999")')
    assert "only the first 5,000" in count and found == ["/apps/p4999"]


def test_an_empty_database_and_a_file_that_cannot_be_written(site):
    (empty,) = look(
        site, 'texts(".empty").length', options=["--since", "2020"], warning="no run was observed"
    )
    assert empty == 9
    assert "cannot write /dev/full" in site.with_database("report", "--html", "/dev/full").stderr
