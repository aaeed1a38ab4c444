/* Builds plans, and stores one as its head and its arrays, each after its length. */
#include "pgo/plan/count_plan.h"

#include "base/search.h"

#include <zstd.h>

enum { MAX_PLAN_BYTES = 1 << 30, ARRAY_COUNT = 6 };

#define ARRAYS_OF(plan)                                                                   \
    {                                                                                     \
        (plan)->functions, (plan)->terms, (plan)->sites, (plan)->outcomes, (plan)->lines, \
            (plan)->text                                                                  \
    }

static CountPlan *empty_plan(void)
{
    CountPlan *plan = g_new(CountPlan, 1);
    *plan = (CountPlan){{0},
                        g_array_new(false, false, sizeof(PlanFunction)),
                        g_array_new(false, false, sizeof(PlanTerm)),
                        g_array_new(false, false, sizeof(PlanSite)),
                        g_array_new(false, false, sizeof(PlanOutcome)),
                        g_array_new(false, false, sizeof(PlanLine)),
                        g_array_new(true, false, sizeof(char)),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return plan;
}

CountPlan *plan_new(const char *unit, CountPhase phase, bool has_exact_lines)
{
    CountPlan *plan = empty_plan();
    plan_text(plan, "");
    plan->head = (PlanHead){plan_text(plan, unit), phase, has_exact_lines};
    return plan;
}

void plan_free(CountPlan *plan)
{
    GArray *arrays[ARRAY_COUNT] = ARRAYS_OF(plan);
    for (size_t i = 0; i < ARRAY_COUNT; i++)
        g_array_unref(arrays[i]);
    g_hash_table_unref(plan->text_offsets);
    g_free(plan);
}

uint32_t plan_text(CountPlan *plan, const char *text)
{
    void *offset;
    if (!g_hash_table_lookup_extended(plan->text_offsets, text, NULL, &offset)) {
        offset = GUINT_TO_POINTER(plan->text->len);
        g_hash_table_insert(plan->text_offsets, g_strdup(text), offset);
        g_array_append_vals(plan->text, text, (guint)strlen(text) + 1);
    }
    return GPOINTER_TO_UINT(offset);
}

const char *plan_text_at(const CountPlan *plan, uint32_t offset)
{
    return offset < plan->text->len ? plan->text->data + offset : "";
}

Quantity plan_add_cells(CountPlan *plan, size_t count)
{
    Quantity first = plan->head.cell_count;
    plan->head.cell_count += count;
    return first;
}

Quantity plan_add_sum(CountPlan *plan)
{
    return plan->head.sum_count++ | QUANTITY_IS_SUM;
}

void plan_add_term(CountPlan *plan, Quantity sum, Quantity addend, bool is_negative)
{
    g_array_append_vals(plan->terms, &(PlanTerm){sum, addend, is_negative}, 1);
}

PlanFunction *plan_add_function(CountPlan *plan, const char *mangled, uint64_t checksum)
{
    PlanFunction function = {plan_text(plan, mangled), (uint32_t)checksum, checksum >> 32};
    g_array_append_val(plan->functions, function);
    return &g_array_index(plan->functions, PlanFunction, plan->functions->len - 1);
}

void plan_add_site(CountPlan *plan, PlanSite site)
{
    site.function = plan->functions->len - 1;
    site.first_outcome = plan->outcomes->len;
    g_array_append_val(plan->sites, site);
}

void plan_add_outcome(CountPlan *plan, const char *label, Quantity count)
{
    g_array_append_vals(plan->outcomes, &(PlanOutcome){plan_text(plan, label), count}, 1);
    g_array_index(plan->sites, PlanSite, plan->sites->len - 1).outcome_count++;
}

void plan_add_line(CountPlan *plan, const char *file, uint32_t line, Quantity count)
{
    PlanLine entry = {plan->functions->len - 1, plan_text(plan, file), line, count};
    GArray *lines = plan->lines;
    bool is_repeat = lines->len && memcmp(&g_array_index(lines, PlanLine, lines->len - 1), &entry,
                                          sizeof entry) == 0;
    if (line && !is_repeat)
        g_array_append_val(lines, entry);
}

static int compare_lines(const void *left_pointer, const void *right_pointer)
{
    const PlanLine *left = left_pointer;
    const PlanLine *right = right_pointer;
    int order = compare_u64(left->function, right->function);
    order = order ? order : compare_u64(left->file, right->file);
    return order ? order : compare_u64(left->line, right->line);
}

GBytes *plan_encode(CountPlan *plan)
{
    g_array_sort(plan->lines, compare_lines);
    g_autoptr(GByteArray) plain = g_byte_array_new();
    g_byte_array_append(plain, (const guint8 *)&plan->head, sizeof plan->head);
    GArray *arrays[ARRAY_COUNT] = ARRAYS_OF(plan);
    for (size_t i = 0; i < ARRAY_COUNT; i++) {
        g_byte_array_append(plain, (const guint8 *)&arrays[i]->len, sizeof(uint32_t));
        g_byte_array_append(plain, (const guint8 *)arrays[i]->data,
                            arrays[i]->len * g_array_get_element_size(arrays[i]));
    }
    size_t room = ZSTD_compressBound(plain->len);
    void *packed = g_malloc(room);
    return g_bytes_new_take(packed, ZSTD_compress(packed, room, plain->data, plain->len, 1));
}

CountPlan *plan_decode(const void *bytes, size_t size)
{
    unsigned long long plain_size = ZSTD_getFrameContentSize(bytes, size);
    if (plain_size > MAX_PLAN_BYTES)
        return NULL;
    g_autofree void *plain = g_malloc(plain_size);
    if (ZSTD_decompress(plain, plain_size, bytes, size) != plain_size)
        return NULL;
    Cursor cursor = cursor_over(plain, plain_size);
    g_autoptr(CountPlan) plan = empty_plan();
    cursor_copy(&cursor, &plan->head, sizeof plan->head);
    GArray *arrays[ARRAY_COUNT] = ARRAYS_OF(plan);
    for (size_t i = 0; i < ARRAY_COUNT; i++) {
        uint64_t count = cursor_u32(&cursor);
        const void *items = cursor_take(&cursor, count * g_array_get_element_size(arrays[i]));
        if (cursor.failed)
            return NULL;
        g_array_append_vals(arrays[i], items, (guint)count);
    }
    return plan->head.sum_count <= MAX_PLAN_BYTES / sizeof(uint64_t) ? g_steal_pointer(&plan)
                                                                     : NULL;
}
