"""However records are split into loads and ordered, the roll-ups say what the runs say."""

import random

import pytest
import spool_format as spool

pytestmark = pytest.mark.uses_libc

FROM_RUNS = """
    SELECT library, linkage, sum(processes)::int AS processes, sum(launches)::int AS launches,
           count(DISTINCT job_id) AS jobs
    FROM census.runs JOIN census.run_libraries USING (run_id) GROUP BY 1, 2"""


@pytest.mark.parametrize("seed", range(4))
def test_any_order(site, seed):
    chance = random.Random(seed)
    records = []
    for key in range(30):
        time = spool.NOON + chance.randrange(20) * 86400 * spool.SECOND
        fields = spool.objects(*chance.sample([f"/l/{name}.so" for name in "abcd"], 2))
        if chance.random() < 0.8:
            fields += spool.variables(SLURM_JOB_ID=chance.randrange(8), SLURM_PROCID=key % 2)
        records += [spool.start(f"/p{key % 3}", fields, key=key, time=time)] * chance.randint(1, 3)
        records += [
            spool.dlopen(f"/l/{name}.so", key, time) for name in chance.sample("cdef", key % 3)
        ]
    chance.shuffle(records)
    for first in range(0, len(records), 12):
        spool.append(site, *records[first : first + 12])
        site.collect()
    columns = "library linkage processes launches jobs"
    assert sorted(site.report("libraries", columns)) == sorted(site.query(FROM_RUNS))
