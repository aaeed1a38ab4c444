/* An interpreter's core, for the frame provider of docs/adding.md.
 * Build: gcc -O2 -g -shared -fPIC toy_interpreter.c -o libtoy.so     Run: see toy_script.c
 * Answer: none of its own. */
#include <stddef.h>

typedef struct ToyCall {
    const struct ToyCall *caller;
    char name[8];
} ToyCall;

extern const char __start_toy_code[];
extern const char __stop_toy_code[];

__attribute__((section(".toy"))) struct {
    const char *code_start;
    const char *code_end;
    const ToyCall *volatile innermost;
} toy_state = {__start_toy_code, __stop_toy_code, NULL};

void toy_call(const char *name, void (*body)(void));

__attribute__((section("toy_code"))) void toy_call(const char *name, void (*body)(void))
{
    ToyCall call = {toy_state.innermost, ""};
    for (size_t i = 0; i < sizeof call.name && name[i]; i++)
        call.name[i] = name[i];
    toy_state.innermost = &call;
    body();
    toy_state.innermost = call.caller;
}
