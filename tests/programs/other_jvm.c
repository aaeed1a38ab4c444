/* The launcher's library of a JVM that is not HotSpot. HAS_JVMTI and HAS_WALKER say what it has.
 * Build: gcc -g -shared -fPIC -DHAS_JVMTI other_jvm.c -o libjli.so     Run: through JLI_Launch
 * Answer: it loads the agent, spends 100 ms in generated code, and prints its argument. */
#include "case.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

enum { TABLE_SIZE = 240, VM_GET_ENV = 6, JVMTI_SET_CALLBACKS = 121, UNSUPPORTED_VERSION = -3 };

typedef void OnInit(void *jvmti, void *jni, void *thread);

static void *jvmti_table[TABLE_SIZE];
static void *jni_table[TABLE_SIZE];
static void *jvmti = jvmti_table;
static void *jni = jni_table;
static OnInit *on_init;

static long do_nothing(void)
{
    return 0;
}

static int set_callbacks(void *interface, OnInit **callbacks)
{
    (void)interface;
    on_init = callbacks[0];
    return 0;
}

static int get_env(void *vm, void **interface)
{
    (void)vm;
    *interface = (void *)&jvmti;
#ifdef HAS_JVMTI
    return 0;
#else
    return UNSUPPORTED_VERSION;
#endif
}

#ifdef HAS_WALKER
void AsyncGetCallTrace(void)
{
}
#endif

static void run_generated_code(void)
{
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *code = mmap(NULL, sizeof count_down, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, count_down, sizeof count_down);
    for (long end = cpu_us() + 100000; cpu_us() < end;)
        ((void (*)(long))code)(1000000);
}

int JLI_Launch(char **words)
{
    for (int i = 0; i < TABLE_SIZE; i++)
        jvmti_table[i] = jni_table[i] = (void *)do_nothing;
    jvmti_table[JVMTI_SET_CALLBACKS] = (void *)set_callbacks;
    static void *vm_table[] = {[VM_GET_ENV] = (void *)get_env};
    static void *vm = vm_table;
    int (*load)(void *) = dlsym(dlopen(strchr(words[1], ':') + 1, RTLD_NOW), "Agent_OnLoad");
    CHECK(load((void *)&vm) == 0);
    if (on_init)
        on_init((void *)&jvmti, (void *)&jni, NULL);
    run_generated_code();
    return puts(words[2]) < 0;
}
