/* The two spellings of a CountedUnit. */
#include "pgo/driver/unit_text.h"

#include "pgo/area/count_area.h"

#include <inttypes.h>

_Static_assert(sizeof(CountedUnit) == 10 * sizeof(uint64_t), "both spellings have ten words");

/* Pointers are typed, which LLVM 13 and 14 need and later ones accept. The path that a thread takes only
 * once saves the registers itself, so that its callers need not. */
static const char llvm_code[] =
    "@__kymo_cells = external hidden thread_local global i64*\n"
    "@" LINK_ADVICE_SYMBOL " = external hidden global i8\n"
    "@kymo.advice = internal constant i8* @" LINK_ADVICE_SYMBOL "\n"
    "@llvm.used = appending global [2 x i8*] [i8* bitcast (%unit* @kymo.unit to i8*), "
    "i8* bitcast (i8** @kymo.advice to i8*)], "
    "section \"llvm.metadata\"\n"
    "declare hidden void @__kymo_attach_1() nounwind\n"
    "define internal preserve_mostcc void @__kymo_attach() noinline cold nounwind uwtable {\n"
    "  call void @__kymo_attach_1()\n"
    "  ret void\n"
    "}\n"
    "define i64* @kymo.cells() alwaysinline nounwind {\n"
    "entry:\n"
    "  %known = load i64*, i64** @__kymo_cells, !tbaa !0, !nosanitize !4\n"
    "  %is_new = icmp eq i64* %known, null\n"
    "  br i1 %is_new, label %attach, label %done, !prof !3\n"
    "attach:\n"
    "  call preserve_mostcc void @__kymo_attach()\n"
    "  %new = load i64*, i64** @__kymo_cells, !tbaa !0, !nosanitize !4\n"
    "  br label %done\n"
    "done:\n"
    "  %block = phi i64* [%known, %entry], [%new, %attach]\n"
    "  %first = load i64, i64* bitcast (%unit* @kymo.unit to i64*), !tbaa !0, !nosanitize !4\n"
    "  %cells = getelementptr inbounds i64, i64* %block, i64 %first\n"
    "  ret i64* %cells\n"
    "}\n"
    "!0 = !{!1, !1, i64 0}\n"
    "!1 = !{!\"kymo place\", !2, i64 0}\n"
    "!3 = !{!\"branch_weights\", i32 1, i32 1000000}\n"
    "!4 = !{}\n";

static int64_t hash_of(GBytes *bytes)
{
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, bytes);
    digest[2 * sizeof(uint64_t)] = '\0';
    return (int64_t)g_ascii_strtoull(digest, NULL, 16);
}

static void append_llvm_bytes(GString *text, const char *name, const uint8_t *bytes, size_t size)
{
    g_string_append_printf(text, "@%s = private constant [%zu x i8] c\"", name, size);
    for (size_t i = 0; i < size; i++)
        g_string_append_len(
            text,
            (char[]){'\\', "0123456789ABCDEF"[bytes[i] >> 4], "0123456789ABCDEF"[bytes[i] & 15]},
            3);
    g_string_append(text, "\"\n");
}

char *unit_text_for_llvm(CountPlan *plan, const char *writer_path, const char *alias_root)
{
    g_autoptr(GBytes) bytes = plan_encode(plan);
    size_t size = g_bytes_get_size(bytes);
    size_t path_size = strlen(writer_path) + 1;
    GString *text = g_string_new("%unit = type {i64, i64, i64, i64, i8*, i8*, [4 x i64]}\n");
    append_llvm_bytes(text, "kymo.plan", g_bytes_get_data(bytes, NULL), size);
    append_llvm_bytes(text, "kymo.writer", (const uint8_t *)writer_path, path_size);
    g_string_append_printf(text,
                           "@kymo.unit = internal global %%unit {i64 0, i64 %u, i64 %" PRId64
                           ", i64 %zu, i8* bitcast ([%zu x i8]* @kymo.plan to i8*), "
                           "i8* bitcast ([%zu x i8]* @kymo.writer to i8*), "
                           "[4 x i64] zeroinitializer}, "
                           "section \"" COUNTED_UNITS_SECTION "\", align 8\n"
                           "%s!2 = !{!\"%s\"}\n",
                           plan->head.cell_count, hash_of(bytes), size, size, path_size, llvm_code,
                           alias_root);
    return g_string_free(text, false);
}

static void append_assembly_bytes(GString *text, const char *label, const void *bytes, size_t size)
{
    enum { BYTES_IN_LINE = 32 };
    g_string_append_printf(text, "\t.balign 8\n.Lkymo_%s:", label);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%s%u", i % BYTES_IN_LINE ? "," : "\n\t.byte ",
                               ((const uint8_t *)bytes)[i]);
    g_string_append_c(text, '\n');
}

/* gcc labels the unit's gcov_info .LPBX0. Naming the library's function is what links it in. */
char *unit_text_for_gcc(CountPlan *plan, const char *writer_path, const GArray *functions)
{
    g_autoptr(GBytes) bytes = plan_encode(plan);
    size_t size = g_bytes_get_size(bytes);
    GString *text = g_string_new("\t.section .rodata\n");
    append_assembly_bytes(text, "plan", g_bytes_get_data(bytes, NULL), size);
    append_assembly_bytes(text, "writer", writer_path, strlen(writer_path) + 1);
    append_assembly_bytes(text, "functions", functions->data,
                          functions->len * sizeof(GcovFunction));
    g_string_append_printf(text,
                           "\t.section " COUNTED_UNITS_SECTION ",\"awR\",%%progbits\n"
                           "\t.balign 8\n"
                           "\t.quad 0, %u, %" PRId64 ", %zu, .Lkymo_plan, .Lkymo_writer\n"
                           "\t.quad .LPBX0, __gcov_info_to_gcda, %u, .Lkymo_functions\n"
                           "\t.section .data.rel.ro.kymo,\"awR\",%%progbits\n"
                           "\t.balign 8\n"
                           "\t.quad " LINK_ADVICE_SYMBOL "\n"
                           "\t.globl __kymo_attach_1\n"
                           "\t.hidden __kymo_attach_1\n",
                           plan->head.cell_count, hash_of(bytes), size, functions->len);
    return g_string_free(text, false);
}
