import subprocess
import sys

from studies import environment

RANK = """
import numpy
from omicsworth.core.ranks import dense_ranks
assert dense_ranks(numpy.array([[2.0], [1.0]])).tolist() == [[1], [0]]
"""


def compilations(cache, count, **extra):
    variables = environment(OMICSWORTH_CACHE=str(cache), NUMBA_DEBUG_CACHE="1", **extra)
    jobs = [
        subprocess.Popen([sys.executable, "-c", RANK], env=variables, stdout=subprocess.PIPE, text=True)
        for _ in range(count)
    ]
    saved = [line for job in jobs for line in job.communicate()[0].splitlines() if "data saved" in line]
    assert [job.returncode for job in jobs] == [0] * count
    assert all(str(cache) in line for line in saved), "nothing may be written into the install"
    return len(saved)


def test_jobs_that_start_together_compile_each_kernel_once_per_processor_type(tmp_path):
    assert compilations(tmp_path, 3) == 2
    assert compilations(tmp_path, 1, NUMBA_CPU_NAME="generic") == 2
    assert compilations(tmp_path, 1) == 0
