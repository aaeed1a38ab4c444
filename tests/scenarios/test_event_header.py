"""kymo.h compiles cleanly, refuses wrong arguments, and can be compiled away."""

import pytest
from linked import build_linked, run_linked

COMPILERS = ["gcc -std=c11", "clang -std=c11", "g++ -std=c++17", "clang++ -std=c++17"]
STRICT = "-Wall -Wextra -Wshadow -Wconversion -Wcast-qual -Wundef -pedantic -Werror"
each_compiler = pytest.mark.parametrize("compiler", COMPILERS)

USES = """
    static int calls;
    KYMO_ZONE("one");
    KYMO_ZONE("two");
    KYMO_EMIT(step, 1, 2);
    KYMO_EMIT(seek);
    KYMO_EMIT(spin, ++calls);
    KYMO_EMIT(touch, &calls);
    KYMO_EMIT(say, "text", kymo_intern("topic"));
    KYMO_EMIT(every, 1, 2, 3, 0.5f, 5, calls > 0, mood_glad, 8, 9, 10);
    kymo_mark("mark");
    KymoComponent *stage = kymo_component_open("stage", "type", NULL);
    kymo_frame_sent(stage, &calls, sizeof calls, "peer");
    kymo_name_thread("name");
    return calls + 2 * kymo_is_recording();
"""


def compile_body(kymo, compiler, body, flags, status=0):
    source = "use.cc" if "++" in compiler else "use.c"
    kymo.write(source, f'#include "own_events.h"\nint main(void)\n{{\n{body}\n}}\n')
    return build_linked(kymo, source, flags=flags, compiler=compiler, status=status)


@each_compiler
def test_it_gives_no_warning_and_records(kymo, compiler):
    compile_body(kymo, compiler, USES, STRICT)
    kymo.execute("./use", status=0)
    run_linked(kymo, "record", "./use", status=3)
    events = [row["event"] for row in kymo.rows("events")]
    assert events == "step seek spin touch say every [mark] [component] [transfer]".split()


@each_compiler
def test_it_can_be_compiled_away_in_whole_or_in_part(kymo, compiler):
    compile_body(kymo, compiler, USES, f"{STRICT} -O0 -g0 -DKYMO_DISABLE")
    program = (kymo.folder / "use").read_bytes()
    assert b"kymo_abi" not in program and b"kymo_event" not in program
    compile_body(kymo, compiler, USES, f"{STRICT} -O0 -DKYMO_DISABLE_HOT")
    run_linked(kymo, "record", "./use", status=2)
    assert "spin" not in kymo.info()["tables"] and kymo.info()["tables"]["step"] == 1


@each_compiler
def test_wrong_arguments_do_not_compile_even_without_warnings(kymo, compiler):
    wrong = [
        "step, 1",
        "step, 1, 2, 3",
        "seek, 1",
        'step, "one", 2',
        "step, 1.5, 2",
        "say, 7, NULL",
        "say, &calls, NULL",
        'say, "text", "topic"',
        "touch, 16",
        "every, 1, 2, 3, 4, 5, &calls, mood_glad, 8, 9, 10",
        "unknown, 1",
    ]
    body = "int calls = 0;\n" + "\n".join(f"KYMO_EMIT({arguments});" for arguments in wrong)
    unlimited = "-ferror-limit=0" if "clang" in compiler else ""
    errors = compile_body(kymo, compiler, body, f"-w {unlimited}", status=1).stderr
    assert [
        text for line, text in enumerate(wrong, 5) if f":{line}:" not in lines_about_source(errors)
    ] == []


def lines_about_source(errors):
    return "\n".join(line for line in errors.splitlines() if line.startswith("use."))
