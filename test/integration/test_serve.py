"""libcensus serve: who may ask, what it answers, and the way through the live page."""

import json
import re
from contextlib import closing
from urllib.parse import quote, urlsplit

import psycopg2
import pytest
import spool_format as spool
from browser import request, serving
from harness import query, wait_until

pytestmark = [pytest.mark.needs_packages, pytest.mark.needs_root]

MARKUP = "/home/7001/<img src=x onerror=document.title='broken'>&a=#é"


@pytest.fixture
def jobs(site):
    """7001 runs GROMACS before and after an upgrade, and 7002 something else."""
    runs = [
        (7001, "/sw/gromacs/2023/bin/gmx"),
        (7001, "/sw/gromacs/2024/bin/gmx"),
        (7001, MARKUP),
        (7002, "/home/7002/x"),
    ]
    for job, (uid, path) in enumerate(runs, 1):
        at = {"key": job, "time": spool.NOON + job * 86400 * spool.SECOND}
        library = spool.objects(f"/sw/fftw/3.{job}/lib/libfftw3.so")
        spool.append(
            site, spool.start(path, library, spool.variables(SLURM_JOB_ID=job), **at), uid=uid
        )
    site.catalog("patterns", site.write("patterns", "/sw/{package}/{version}\n"))
    site.collect()
    return site


def table(address, name, arguments=""):
    status, body = request(address, f"/tables/{name}.json", arguments)
    assert status == 200, body
    return json.loads(body)


def test_only_the_holder_of_the_token_is_answered_and_only_to_read(jobs):
    with serving(jobs) as address:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", address)
        assert request(address)[0] == request(address, Host="localhost:9")[0] == 200
        for path in ("/", "/tables/jobs.json"):
            assert request(address, path, has_token=False)[0] == 403
            assert request(address, path, "token=0", has_token=False)[0] == 403
            assert request(address, path, Host="example.org")[0] == 403
            assert request(address, path, method="POST")[0] == 405
        assert request(address, "/tables/../../etc/passwd")[0] == 404
        assert request(address, "/tables/jobs.json", "words=" + "x" * 40000)[0] in (413, 414, 431)
        for arguments in ("since=soon", "username=%ff"):
            assert request(address, "/tables/jobs.json", arguments)[0] == 400
        assert table(address, "jobs", "username=" + quote("'; DROP TABLE x; --"))["rows"] == []
        taken = jobs.with_database("serve", "--port", str(urlsplit(address).port))
        assert taken.status == 1 and "--port 0 picks a free one" in taken.stderr


def test_behind_a_proxy(jobs):
    token = "a-long-secret-word"
    with serving(
        jobs, "--token-file", jobs.write("token", token + "\r\n"), "--host=census.example.org"
    ) as address:
        assert token not in address and request(address)[0] == 403
        assert request(address, Host="census.example.org", X_Libcensus_Token=token)[0] == 200


def test_the_server_pages_sorts_searches_and_is_live(jobs):
    def ids(arguments):
        return [row["job_id"] for row in table(address, "jobs", arguments)["rows"]]

    with serving(jobs) as address:
        assert (ids("count=2"), ids("count=2&offset=3"), ids("offset=9")) == (["4", "3"], ["1"], [])
        assert ids("sort=executable&descending=1&words=GMX+7001") == ["2", "1"]
        assert ids("program=" + quote(MARKUP)) == ["3"] and ids("until=2023-11-16") == ["1"]
        lines = request(address, "/tables/jobs.csv", "username=7002")[1].splitlines()
        assert lines[0].startswith("job_id,cluster,") and len(lines) == 2
        spool.append(jobs, spool.start("/apps/new", spool.variables(SLURM_JOB_ID=5), key=5))
        jobs.collect()
        assert ids("job_id=5") == ["5"]


def test_a_user_sees_only_their_own(jobs):
    names = "clusters applications executables application_use usernames users impact"
    names += " jobs found_programs"
    with serving(jobs, database=jobs.login("7002", "census_user")) as address:
        for name in names.split():
            answer = table(address, name, "package=fftw" if name == "impact" else "")
            assert answer["rows"] and not re.search("7001|gmx", json.dumps(answer["rows"])), name
        assert table(address, "job", "job_id=1")["rows"] == []


def test_pseudonyms_lead_on_and_real_names_do_not(jobs):
    with serving(jobs, "--anonymize") as address:
        rows = table(address, "jobs")["rows"]
        assert not re.search(r"\b700\d\b", json.dumps(rows + table(address, "executables")["rows"]))
        assert len(table(address, "jobs", f"username={rows[-1]['username']}")["rows"]) == 3
        assert len(table(address, "job", f"job_id={rows[0]['job_id']}")["rows"]) == 1
        names = [row["username"] for row in table(address, "usernames")["rows"]]
        assert names == [
            row["username"] for row in table(address, "usernames", "sort=username")["rows"]
        ]
        ids = f"job_id={rows[-2]['job_id']}&before_job_id={rows[-1]['job_id']}"
        assert list(table(address, "differences", ids)["rows"][-1].values()) == [
            "package",
            "gromacs",
            "2023",
            "2024",
        ]
        assert table(address, "jobs", "words=home/7002")["rows"] == []
        for arguments in ("username=7001", "job_id=1", "search=home"):
            assert request(address, "/tables/jobs.json", arguments)[0] == 400


def test_a_query_has_a_time_limit(jobs):
    with closing(psycopg2.connect(jobs.address)) as other, serving(jobs, "--timeout=1") as address:
        other.cursor().execute("LOCK census_private.run_row")
        status, body = request(address, "/tables/jobs.json")
        assert status == 503 and "timeout" in body


def test_from_an_application_to_two_jobs_by_keyboard(jobs, browser):
    with serving(jobs) as address:
        browser.open(address)
        browser.press("#ranking a", "GROMACS")
        assert browser.texts("#versions .version") == ["2024", "2023"]
        browser.press("#users a", "7001")
        assert browser.texts("h1") == ["7001 and GROMACS"] and browser.column("jobs", 1) == [
            "2",
            "1",
        ]
        browser.press("#programs a", "/sw/gromacs/2024/bin/gmx")
        browser.press("#jobs a", "2")
        assert "fftw/3.2" in browser.texts(".program a")
        browser.press(
            "#compare a", "Compare with job 1, the last before it that ran the same program"
        )
        browser.open(browser.driver.current_url)
        assert browser.column("differences", 2) == ["gmx", "fftw", "gromacs"]

        browser.type("#search input", "fftw\n")
        browser.press("#package_names a", "fftw")
        assert browser.column("impact", 2) == ["module"] * 2 + ["binary"] * 4
        browser.press("#programs a", MARKUP)
        assert browser.texts("h1") == [MARKUP] and browser.column("jobs", 1) == ["3"]
        assert (
            request(browser.find("#jobs .tools a").get_attribute("href"), "/tables/jobs.csv")[
                1
            ].count("\n")
            == 2
        )
        for words, found in [
            ("7002", "#usernames td a"),
            ("4", "#found_jobs td a"),
            ("onerror", "#found_programs td a"),
        ]:
            browser.type("#search input", words + "\n")
            assert words in browser.texts(found)[0]
        assert browser.evaluate("document.images.length") == 0 and browser.errors() == []


def test_the_period_is_a_part_of_the_address(jobs, browser):
    with serving(jobs) as address:
        browser.open(address)
        browser.evaluate("document.querySelector('[name=since]').value = '2023-11-19'")
        browser.press("#scope button", "Apply")
        assert browser.column("executables", 1) == ["/home/7002/x"]
        assert "since=2023-11-19" in browser.find("#top a").get_attribute("href")
        browser.open(address + "#since=2100-01-01")
        assert browser.texts("#notice")[0].startswith("No data for this period.")


def test_it_says_when_the_database_is_away_and_recovers(jobs, browser):
    def allow(word):
        ((name,),) = names
        query(
            jobs.address + " dbname=postgres", f'ALTER DATABASE "{name}" ALLOW_CONNECTIONS {word}'
        )

    names = jobs.query("SELECT current_database()")
    allow("false")
    with serving(jobs) as address:
        browser.open(address)
        assert browser.texts("#notice")[0].startswith("The database is away: ")
        allow("true")
        wait_until(lambda: "GROMACS" in browser.texts("#ranking a"))
        assert not browser.find("#notice").is_displayed()


def test_a_flags_users_have_an_address_and_a_removal_has_its_warnings(jobs, browser):
    jobs.catalog("flag", "fftw/3.4", "--faulty")
    jobs.write("sw/software/eigen/3/include/eigen.h", "")
    jobs.catalog("scan", "sw")
    with serving(jobs) as address:
        browser.open(address)
        browser.type("#search input", "faulty\n")
        browser.press("#flags td a", "fftw 3.4")
        browser.open(browser.driver.current_url)
        assert browser.column("flagged", 3) == ["7002"]
        for package, warning in [("eigen/3", "cannot be seen"), ("nosuch", "No package nosuch")]:
            browser.open(f"{address}#view=package&package={package}")
            assert warning in browser.texts("#impact .warns")[0]
