"""Where names come from, and what happens when their files are stripped, gone or broken."""

import http.server
import platform
import random
import re
import threading

import pytest
from harness import measured_time
from machine import allows_perf


def functions_by_nm(kymo, program):
    lines = kymo.execute("nm", program).stdout.splitlines()
    return {words[2]: int(words[0], 16) for words in map(str.split, lines) if len(words) == 3}


def spoil_section(kymo, program, section, seed):
    pattern = rf"\] {re.escape(section)} +\w+ +\w+ (\w+) (\w+)"
    offset, size = (
        int(n, 16)
        for n in re.search(pattern, kymo.execute("readelf", "-SW", program).stdout).groups()
    )
    content = bytearray((kymo.folder / program).read_bytes())
    content[offset : offset + size] = random.Random(seed).randbytes(size)
    kymo.write(program, bytes(content))


def test_code_with_no_symbol_is_named_by_where_its_function_starts(kymo):
    program = kymo.build("cpu_split.c")
    starts = functions_by_nm(kymo, program)
    kymo.execute("strip", "--keep-symbol=main", "--keep-symbol=frame_dummy", program)
    kymo.record(program, 60)
    stacks = kymo.stacks()
    names = [f"cpu_split+{starts[name]:#x}" for name in ("descend", "round_of_work", "burn_60")]
    assert stacks.is_always("main", *names), stacks
    with measured_time():
        assert stacks.self_percent(names[-1]) > 30
    assert "frame_dummy" not in stacks.names()


@pytest.mark.parametrize("compiler", ["g++", "clang++ -Wno-unknown-attributes"])
def test_inlined_cxx_functions_have_their_scopes(kymo, compiler):
    stacks = kymo.profile("inlined.cc", build=f"{compiler} -O2 -g inlined.cc")
    (squeeze,) = (name for name in stacks.names() if "squeeze" in name)
    assert squeeze in ("shapes::squeeze", "shapes::squeeze(long)")
    with measured_time():
        assert stacks.percent("main", "outer(long)", "shapes::Box::grow(long)", squeeze) > 80


def test_static_functions_of_one_name_have_a_row_each(kymo):
    kymo.copy("case.h")
    for name in ("one", "two"):
        body = (
            f"NOINLINE static void work(void) {{ BURN_MS(50); }}\nvoid {name}(void) {{ work(); }}"
        )
        kymo.write(f"{name}.c", f'#include "case.h"\n{body}\n')
    kymo.write("main.c", "void one(void), two(void);\nint main(void) { one(); two(); }\n")
    kymo.execute("gcc", "-O2", "-g", "main.c", "one.c", "two.c")
    kymo.record("./a.out")
    files = [row["file"] for row in kymo.rows("functions") if row["function"] == "work"]
    assert sorted(files) == [str(kymo.folder / name) for name in ("one.c", "two.c")]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program has x86-64 code")
@pytest.mark.parametrize(
    "linker", ["", "-fuse-ld=lld", "-fcf-protection -Wl,-z,ibtplt", "-Wl,-z,now"]
)
def test_plt_stubs_have_their_targets_name_and_their_caller(kymo, linker):
    kymo.write("leaf.c", "int leaf(int x) { return x; }\n")
    build = f"gcc -O2 -shared leaf.c -o libleaf.so && gcc -O2 {linker} plt_spin.c ./libleaf.so"
    stacks = kymo.profile("plt_spin.c", build=f"{build} -o plt_spin")
    # lld gives its stubs no CFI, and the runtime crosses no such leaf. A stop does.
    cut = (
        stacks.total("[truncated]", "leaf@plt") if "lld" in linker and not allows_perf(kymo) else 0
    )
    assert 0 < stacks.total("_start", "main", "leaf@plt") + cut == stacks.total("leaf@plt"), stacks


def test_libc_is_named_from_its_debug_file_by_build_id(recorded):
    assert recorded.stacks().is_always("__libc_start_main", "__libc_start_call_main", "main")


def test_a_debug_file_of_another_build_is_not_used(kymo):
    program = kymo.build("debuglink.c")
    kymo.shell("gcc -O0 -g debuglink.c -o other && objcopy --only-keep-debug other debuglink.debug")
    kymo.record(program)
    stacks = kymo.stacks()
    assert stacks.weight(lambda frames: frames[-1].startswith("debuglink+0x"))
    assert "hidden_spin" not in stacks.names()


def test_debuginfod_is_asked_only_when_it_is_configured(kymo):
    program = kymo.build("cpu_split.c")
    content = (kymo.folder / program).read_bytes()
    build_id = re.search(r"Build ID: (\w+)", kymo.execute("readelf", "-n", program).stdout)[1]
    kymo.execute("strip", program)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path != f"/buildid/{build_id}/debuginfo":
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        kymo.record(program, 60, env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}"})
        server.shutdown()
    assert kymo.stacks().is_always("main", "burn_60")
    kymo.record(program, 60)
    names = kymo.stacks().names()
    assert "burn_60" not in names and any(name.startswith("cpu_split+0x") for name in names)


@pytest.mark.parametrize("how", ["overwrite", "memory"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_plugin_keeps_its_names_when_its_file_does_not_last(kymo, how, build_id):
    plugin = f"gcc -O2 -g -DPLUGIN -fPIC -shared -Wl,--build-id={build_id} dlclose_reuse.c"
    kymo.build(
        "dlclose_reuse.c", f"{plugin} -o reuse_alpha.so; {plugin} -DSECOND -o reuse_omega.so"
    )
    stacks = kymo.profile("plugin_swap.c", how)
    for name in ("alpha_spin", "omega_spin"):
        assert stacks.is_always("main", "run_copy", name), stacks
        with measured_time():
            assert 40 <= stacks.percent("main", "run_copy", name) <= 60, stacks


@pytest.mark.parametrize("sampler", ["auto", "ptrace"])
@pytest.mark.parametrize("has_own_mount", [False, True])
def test_a_new_build_with_the_same_inode_and_mtime_has_its_own_names(kymo, sampler, has_own_mount):
    kymo.copy("case.h")
    kymo.write(
        "hot.c", '#include "case.h"\nvoid NAME(void) { BURN_MS(150); }\nint main() { NAME(); }'
    )
    kymo.shell("for n in first later; do cc -g -DNAME=$n hot.c -o $n; done; mkdir in")
    script = "for n in first later; do cp $n in/x; touch -d 2020-01-01 in/x; in/x; done"
    own = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs t in && exec "$@"', "sh"]
    if has_own_mount and kymo.execute(*own, "true", status=None).returncode:
        pytest.skip("this user may not mount in a namespace")
    kymo.record(*(own if has_own_mount else []), "sh", "-c", script, flags=["--sampler", sampler])
    stacks = kymo.stacks()
    with measured_time():
        assert min(stacks.percent("main", name) for name in ("first", "later")) > 30, stacks


def test_a_program_that_deletes_itself_at_once_is_named(kymo, perf_allowed):
    kymo.copy("case.h")
    body = "int main(int n, char **v) { remove(v[n - 1]); BURN_MS(200); }"
    kymo.write("brief.c", f'#include "case.h"\n{body}\n')
    kymo.shell("gcc -O2 -static brief.c -o brief")
    kymo.record("sh", "-c", "./brief")
    with measured_time():
        assert kymo.stacks().self_percent("main") > 80


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_broken_dwarf_gives_one_warning_and_names_from_symbols(kymo, section):
    program = kymo.build("cpu_split.c")
    spoil_section(kymo, program, section, seed=1)
    kymo.record(program, 60)
    assert kymo.stacks().is_always("main", "burn_60")
    (warning,) = kymo.info()["warnings"]
    assert "cpu_split has DWARF" in warning


def test_broken_section_headers_give_one_warning_and_whole_stacks(kymo):
    program = kymo.build("cpu_split.c")
    content = bytearray((kymo.folder / program).read_bytes())
    content[40:48] = (1 << 40).to_bytes(8, "little")
    kymo.write(program, bytes(content))
    kymo.record(program, 60)
    with measured_time():
        assert kymo.stacks().percent("__libc_start_main") > 80
    (warning,) = kymo.info()["warnings"]
    assert "cpu_split has damaged ELF" in warning


@pytest.mark.parametrize("section", [".eh_frame", ".eh_frame_hdr", ".symtab", ".strtab"])
def test_other_broken_sections_cost_no_time_from_the_total(kymo, section):
    program = kymo.build("cpu_split.c")
    spoil_section(kymo, program, section, seed=2)
    assert kymo.record(program, 40).stdout == "ok\n"
    rows = kymo.rows("functions")
    with measured_time():
        assert (
            sum(row["self"] for row in rows if row["image"] == "cpu_split")
            > 0.8 * kymo.info()["user"]
        )
