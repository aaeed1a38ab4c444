/* What all outlines share: unfolding, paths and search. */
#include "views/calls/outline.h"

#include "base/search.h"

static void free_topic(void *pointer)
{
    g_clear_pointer(&((Topic *)pointer)->children, g_ptr_array_unref);
    g_free(pointer);
}

Outline *outline_new(Outline model, uint64_t whole)
{
    Outline *outline = g_memdup2(&model, sizeof model);
    outline->topics = g_ptr_array_new_with_free_func(free_topic);
    outline->text = g_string_chunk_new(1 << 12);
    outline->root = outline->start = outline_add(
        outline, NULL, (Topic){NULL, "all", "", "", "", "run", whole, .is_searched = true});
    return outline;
}

Topic *outline_add(Outline *outline, Topic *parent, Topic model)
{
    Topic *topic = g_memdup2(&model, sizeof model);
    topic->parent = parent;
    g_ptr_array_add(outline->topics, topic);
    if (parent)
        g_ptr_array_add(parent->children, topic);
    return topic;
}

void outline_free(Outline *outline)
{
    outline->free_state(outline->state);
    g_ptr_array_unref(outline->topics);
    g_string_chunk_free(outline->text);
    g_free(outline);
}

static int compare_heaviest_first(const void *left_pointer, const void *right_pointer)
{
    const Topic *left = *(const Topic *const *)left_pointer;
    const Topic *right = *(const Topic *const *)right_pointer;
    int order = compare_u64(right->weight, left->weight);
    order = order ? order : compare_u64(left->order, right->order);
    return order ? order : strcmp(left->name, right->name);
}

const GPtrArray *outline_children(Outline *outline, Topic *topic)
{
    if (!topic->children) {
        topic->children = g_ptr_array_new();
        outline->unfold(outline, topic);
        g_ptr_array_sort(topic->children, compare_heaviest_first);
    }
    return topic->children;
}

Topic *outline_skip(Outline *outline, Topic *topic)
{
    while (outline->skips_sole_children && outline_children(outline, topic)->len == 1 &&
           !((Topic *)topic->children->pdata[0])->keeps_order)
        topic = topic->children->pdata[0];
    return topic;
}

char **topic_path(const Topic *topic)
{
    size_t depth = 0;
    for (const Topic *above = topic; above->parent; above = above->parent)
        depth++;
    char **path = g_new0(char *, depth + 1);
    for (; depth; topic = topic->parent)
        path[--depth] = g_strdup(topic->key);
    return path;
}

static gboolean has_key(const void *topic, const void *key)
{
    return g_str_equal(((const Topic *)topic)->key, key);
}

Topic *outline_follow(Outline *outline, char *const *path, bool *is_reached)
{
    Topic *topic = outline->root;
    for (guint index; *path; path++) {
        outline_children(outline, topic);
        if (!g_ptr_array_find_with_equal_func(topic->children, *path, has_key, &index))
            break;
        topic = topic->children->pdata[index];
    }
    *is_reached = !*path;
    return topic;
}

GPtrArray *outline_search(Outline *outline, const char *text)
{
    GPtrArray *matches = g_ptr_array_new();
    /* The array grows as topics are unfolded. */
    for (guint i = 0; i < outline->topics->len; i++) {
        Topic *topic = outline->topics->pdata[i];
        if (topic->is_searched)
            outline_children(outline, topic);
        if (topic->parent && topic->parent->is_searched && strcasestr(topic->name, text))
            g_ptr_array_add(matches, topic);
    }
    g_ptr_array_sort(matches, compare_heaviest_first);
    return matches;
}

GPtrArray *outline_warnings(const Outline *outline, const Query *query)
{
    g_autoptr(Result) result = result_new(NULL, 0);
    if (outline->warn)
        outline->warn(outline, result);
    GPtrArray *warnings = query_warnings(query);
    while (result->warnings->len)
        g_ptr_array_add(warnings, g_ptr_array_steal_index(result->warnings, 0));
    return warnings;
}
