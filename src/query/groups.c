/* Finds a row's group by its raw values, and joins groups across tables by their conditions. */
#include "query/groups.h"

#include "base/search.h"
#include "util/failure.h"
#include "util/id_map.h"

#include <inttypes.h>

typedef struct Grouper {
    Groups *groups;
    const Formula *formula;
    GHashTable *by_condition; /* an index in the groups, plus 1 */

    Program *program;
    Term *terms[MAX_GROUP_KEYS];
    IdMap prefixes[MAX_GROUP_KEYS]; /* by a key's value, and the id of the keys before it */
} Grouper;

static void append_literal(GString *text, GroupKey key)
{
    g_autofree char *quoted = key.type == TYPE_TEXT ? formula_quote(text_of_bits(key.value)) : NULL;
    if (quoted)
        g_string_append(text, quoted);
    else if (key.type == TYPE_REAL)
        g_string_append_printf(text, "%.17e", real_of_bits(key.value));
    else
        g_string_append_printf(text, key.type == TYPE_SIGNED ? "%" PRId64 : "%" PRIu64, key.value);
}

/* Returns the index of the group with these values, plus 1. */
static uint32_t find_group(Grouper *grouper, const uint64_t *const *values, size_t row)
{
    Groups *groups = grouper->groups;
    g_autofree Group *group = g_malloc0(sizeof *group + groups->key_count * sizeof(GroupKey));
    g_autoptr(GString) condition = g_string_new(NULL);
    for (size_t i = 0; i < groups->key_count; i++) {
        GroupKey *key = &group->keys[i];
        *key = (GroupKey){grouper->terms[i]->type, values[i][row]};
        if (key->type == TYPE_TEXT)
            key->value =
                (uintptr_t)g_string_chunk_insert_const(groups->text, text_of_bits(key->value));
        g_string_append_printf(condition, "%s(%s) == ", i ? " && " : "",
                               (const char *)grouper->formula->root_texts->pdata[i]);
        append_literal(condition, *key);
    }
    uint32_t position =
        GPOINTER_TO_UINT(g_hash_table_lookup(grouper->by_condition, condition->str));
    if (position)
        return position;
    group->condition = g_string_chunk_insert(groups->text, condition->str);
    position = groups->groups->len + 1;
    g_hash_table_insert(grouper->by_condition, (void *)group->condition,
                        GUINT_TO_POINTER(position));
    g_ptr_array_add(groups->groups, g_steal_pointer(&group));
    return position;
}

static void add_row(Grouper *grouper, const uint64_t *const *values, size_t row, uint64_t weight)
{
    size_t key_count = grouper->groups->key_count;
    uint32_t id = 0;
    for (size_t i = 0; i < key_count; i++) {
        uint32_t *slot = id_map_slot(&grouper->prefixes[i], values[i][row], id);
        if (!*slot)
            *slot = i + 1 < key_count ? (uint32_t)grouper->prefixes[i].count
                                      : find_group(grouper, values, row);
        id = *slot;
    }
    Group *group = grouper->groups->groups->pdata[id - 1];
    group->weight += weight;
    group->count++;
}

static void add_events(void *context, const Events *events)
{
    Grouper *grouper = context;
    Program *program = grouper->program;
    for (size_t first = 0; first < events->count && !program->failure; first += BLOCK_ROWS) {
        size_t count = program_load(program, events->rows, first);
        uint64_t active[BLOCK_ROWS];
        for (size_t i = 0; i < count; i++)
            active[i] = events->weight[first + i] != 0;
        const uint64_t *values[MAX_GROUP_KEYS];
        for (size_t key = 0; key < grouper->groups->key_count; key++)
            values[key] = term_values(grouper->terms[key], active);
        for (size_t i = 0; i < count; i++)
            if (active[i])
                add_row(grouper, values, i, events->weight[first + i]);
        if (grouper->groups->groups->len > MAX_GROUPS && !program->failure)
            fail_as(&program->failure, FAILURE_MISUSE,
                    "--by gives more than %d groups; widen them with bucket()", MAX_GROUPS);
    }
}

static bool compile_key(Grouper *grouper, size_t index)
{
    const Expr *root = grouper->formula->roots->pdata[index];
    Term *term = term_compile(grouper->program, root);
    if (!term)
        return false;
    ColumnType stored = term->column ? term->column->type : COLUMN_I64;
    if (stored == COLUMN_ENUM || term->type == TYPE_STACK)
        term = term_as_text(term);
    grouper->terms[index] = term;
    KeyColumn *column = &grouper->groups->columns[index];
    *column = (KeyColumn){
        column->name, g_intern_string(term->unit), term->type, stored == COLUMN_ADDRESS,
        root->text && term->type != TYPE_TEXT &&
            g_strv_contains((const char *[]){"bucket", "second", "time", NULL}, root->text)};
    return true;
}

static bool add_part(Grouper *grouper, const Query *query, Recording *recording,
                     const MetricPart *part, GError **error)
{
    g_autoptr(Program) program = grouper->program =
        program_new(recording, query_part_table(part, recording), part->stack, &query->style);
    for (size_t i = 0; i < grouper->groups->key_count && compile_key(grouper, i);)
        i++;
    if (!program->failure)
        query_visit_part(query, recording, part, 0, program->wanted, add_events, grouper);
    for (size_t i = 0; i < MAX_GROUP_KEYS; i++)
        id_map_clear(&grouper->prefixes[i]);
    if (!program->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&program->failure));
    return false;
}

/* Names the columns, and returns the formula with "thread" and "process" spelled out. */
static Formula *parse_keys(Groups *groups, const char *by, GError **error)
{
    static const char *const owners[][3] = {{"thread", "thread_name", "tid"},
                                            {"process", "process_name", "pid"}};
    g_autoptr(Formula) written = formula_parse("--by", by, true, error);
    if (!written)
        return NULL;
    if (written->roots->len > MAX_GROUP_KEYS / 2)
        return formula_fail(written, 0, error, "more than %d expressions", MAX_GROUP_KEYS / 2);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < written->roots->len; i++) {
        const char *key = written->root_texts->pdata[i];
        groups->columns[groups->key_count++] = (KeyColumn){g_intern_string(key), ""};
        const char *const *owner = owners[g_str_equal(key, owners[1][0])];
        g_string_append(text, i ? ", " : "");
        if (g_str_equal(key, owner[0])) {
            g_string_append_printf(text, "%s, ", owner[1]);
            key = owner[2];
            groups->columns[groups->key_count++] = (KeyColumn){key, ""};
        }
        g_string_append(text, key);
    }
    return formula_parse("--by", text->str, true, error);
}

static int compare_keys(GroupKey left, GroupKey right)
{
    if (left.type != right.type)
        return (int)left.type - (int)right.type;
    if (left.type == TYPE_TEXT)
        return strcmp(text_of_bits(left.value), text_of_bits(right.value));
    if (left.type == TYPE_REAL)
        return (real_of_bits(left.value) > real_of_bits(right.value)) -
               (real_of_bits(left.value) < real_of_bits(right.value));
    uint64_t sign = left.type == TYPE_SIGNED ? 1ULL << 63 : 0;
    return compare_u64(left.value ^ sign, right.value ^ sign);
}

/* Returns how many of their first keys two groups have in common. */
static size_t count_shared_keys(const Groups *groups, const Group *left, const Group *right)
{
    size_t count = 0;
    while (count < groups->key_count && !compare_keys(left->keys[count], right->keys[count]))
        count++;
    return count;
}

static int compare_by_keys(const void *left_pointer, const void *right_pointer, void *groups)
{
    const Group *left = *(const Group *const *)left_pointer;
    const Group *right = *(const Group *const *)right_pointer;
    size_t at = count_shared_keys(groups, left, right);
    return at < ((Groups *)groups)->key_count ? compare_keys(left->keys[at], right->keys[at]) : 0;
}

static void weigh_keys(Groups *groups)
{
    g_ptr_array_sort_with_data(groups->groups, compare_by_keys, groups);
    Group **all = (Group **)groups->groups->pdata;
    for (size_t key = 0; key < groups->key_count; key++) {
        for (guint first = 0, end = 0; first < groups->groups->len; first = end) {
            uint64_t weight = 0;
            while (end < groups->groups->len &&
                   count_shared_keys(groups, all[first], all[end]) > key)
                weight += all[end++]->weight;
            for (guint i = first; i < end; i++)
                all[i]->keys[key].weight = weight;
        }
    }
}

static int compare_groups(const void *left_pointer, const void *right_pointer, void *context)
{
    const Groups *groups = context;
    const Group *left = *(const Group *const *)left_pointer;
    const Group *right = *(const Group *const *)right_pointer;
    size_t at = count_shared_keys(groups, left, right);
    bool is_nested = false;
    for (size_t i = at; i < groups->key_count; i++)
        is_nested |= groups->columns[i].is_ordered;
    int order = !is_nested ? compare_u64(right->weight, left->weight)
                : groups->columns[at].is_ordered
                    ? 0
                    : compare_u64(right->keys[at].weight, left->keys[at].weight);
    return order ? order : compare_by_keys(left_pointer, right_pointer, context);
}

Groups *groups_build(const Query *query, const char *by, GError **error)
{
    g_autoptr(Groups) groups = g_new0(Groups, 1);
    groups->groups = g_ptr_array_new_with_free_func(g_free);
    groups->text = g_string_chunk_new(1 << 12);
    g_autoptr(Formula) formula = parse_keys(groups, by, error);
    if (!formula)
        return NULL;
    g_autoptr(GHashTable) by_condition = g_hash_table_new(g_str_hash, g_str_equal);
    Grouper grouper = {groups, formula, by_condition};
    const MetricPart *parts = query->metric->parts;
    for (guint i = 0; i < query->recordings->len; i++)
        for (size_t j = 0; j < MAX_METRIC_PARTS && parts[j].table; j++)
            if (!add_part(&grouper, query, query->recordings->pdata[i], &parts[j], error))
                return NULL;
    weigh_keys(groups);
    g_ptr_array_sort_with_data(groups->groups, compare_groups, groups);
    return query_succeeded(query, error) ? g_steal_pointer(&groups) : NULL;
}

void groups_free(Groups *groups)
{
    g_ptr_array_unref(groups->groups);
    g_string_chunk_free(groups->text);
    g_free(groups);
}
