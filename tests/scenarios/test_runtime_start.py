"""The runtime leaves the program's heap, loader and symbols as it found them."""

import pytest
from runtime_support import WAYS, same_as_alone

MALLOC_CHECKS = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "MALLOC_PERTURB_": "165"}
REGION = 'void region(void) {\n#pragma omp parallel num_threads(2)\n{ __asm__(""); } }\n'


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("env", [{}, MALLOC_CHECKS], ids=["plain", "checked"])
def test_nothing_is_written_to_a_freed_block(kymo, way, env):
    assert same_as_alone(kymo, way, kymo.build("reused_blocks.c"), env=env).stdout == "ok\n"


@pytest.mark.parametrize("way", WAYS)
def test_the_heap_and_dlerror_are_untouched(kymo, way):
    kymo.write("region.c", REGION)
    kymo.shell("cc -fopenmp -fPIC -shared region.c -o region.so")
    done = same_as_alone(kymo, way, kymo.build("loader_state.c"), "./region.so")
    assert "early/library" in done.stdout and "late/library" in done.stdout


def test_a_program_finds_no_library_that_it_has_not_loaded(kymo):
    names = ["GC_init", "GOMP_parallel", "omp_set_lock", "_Znwm", "malloc"]
    script = f"import ctypes; print([hasattr(ctypes.CDLL(None), name) for name in {names}])"
    done = same_as_alone(kymo, "timer", "python3", "-c", script)
    assert done.stdout == "[False, False, False, False, True]\n"
