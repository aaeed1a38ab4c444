/* Hands the runtime's segments and walked stacks to the resolver. */
#include "record/link/runtime_stacks.h"

#include "base/hex.h"
#include "base/page.h"
#include "format/notes.h"
#include "stacks/proc_folder.h"

static void take_inode(void *wanted, const MapEvent *mapped)
{
    MapEvent *event = wanted;
    if (event->start - mapped->start < mapped->size)
        event->inode = mapped->inode;
}

void runtime_stacks_map(Session *session, Peer *peer, Cursor body, uint64_t time)
{
    CodeRecord code;
    cursor_copy(&body, &code, sizeof code);
    g_autofree char *name = g_strndup((const char *)body.at, cursor_left(&body));
    g_autofree char *folder_link = proc_path(peer->pid, 0, "cwd");
    bool is_relative = name[0] != '/' && name[0] != '[';
    g_autofree char *folder = is_relative ? g_file_read_link(folder_link, NULL) : NULL;
    g_autofree char *path = is_relative ? g_canonicalize_filename(name, folder) : g_strdup(name);
    char build_id[2 * RECORD_BUILD_ID_BYTES + 1];
    hex_write(build_id, code.build_id, MIN(code.build_id_bytes, RECORD_BUILD_ID_BYTES));
    MapEvent event = {code.start, code.size, code.file_offset, path, *build_id ? build_id : NULL,
                      code.inode, time};
    /* The runtime cannot stat a file that is deleted or only in memory, and two such may have one name. */
    if (!event.build_id && !event.inode && path[0] == '/')
        live_process_code(peer->pid, 0, take_inode, &event);
    resolver_map(session->resolver, peer->space, &event);
    const Thread *leader = tasks_find(session->tasks, peer->pid);
    if (!session->has_switches && leader && leader->process->id == peer->process)
        resolver_map(session->resolver, leader->process->space, &event);
}

/* The runtime has announced every loaded object that the stack passes through. */
static void map_generated_code(Session *session, AddressSpace *space, const GArray *frames,
                               uint64_t time)
{
    const Mapping *mapping = NULL;
    for (guint i = 0; i < frames->len; i++) {
        uint64_t address = g_array_index(frames, RawFrame, i).address;
        if (g_array_index(frames, RawFrame, i).language != LANGUAGE_NATIVE)
            continue;
        if (!mapping || address < mapping->start || address >= mapping->end)
            mapping = address_space_find(space, address);
        if (!mapping)
            resolver_map(
                session->resolver, space,
                &(MapEvent){address & -(uint64_t)PAGE_BYTES, PAGE_BYTES, .path = "", .time = time});
    }
}

static void warn_of_missing_cfi(Session *session, const AddressSpace *space, const GArray *frames)
{
    const Mapping *mapping =
        address_space_find(space, g_array_index(frames, RawFrame, frames->len - 1).address);
    Image *image = mapping ? mapping->image : NULL;
    if (!image || image->has_warned_of_cfi)
        return;
    image->has_warned_of_cfi = true;
    image_warnings_add(
        resolver_image_warnings(session->resolver), "have no CFI in memory", image->path,
        "has no CFI in memory, only in a side file or not at all, so the stacks that "
        "the runtime walks through it are " NAME_TRUNCATED
        "; build it with -fasynchronous-unwind-tables");
}

static void warn_of_depth(Session *session, Peer *peer)
{
    if (!peer->has_warned_of_depth)
        note_warning(session->writer,
                     "some stacks are deeper than the runtime walks, so they are " NAME_TRUNCATED
                     " and their outer callers' totals are low; profile a smaller case for those");
    peer->has_warned_of_depth = true;
}

void runtime_stacks_define(Session *session, Feed *feed, Cursor body, uint64_t time,
                           bool is_optional)
{
    FramesRecord record;
    cursor_copy(&body, &record, sizeof record);
    GArray *frames = feed->frames;
    uint32_t token = feed->next.stack;
    if (record.first > MIN(frames->len, MAX_RUNTIME_DEPTH) || token - 1 >= STACK_TOKENS)
        return;
    g_array_set_size(frames, record.first);
    g_array_append_vals(frames, body.at, (guint)(cursor_left(&body) / sizeof(RawFrame)));
    if (record.end == FRAMES_GO_ON)
        return;
    StackOrigin origin = runtime_stacks_origin(feed, time);
    RawStack raw = {(void *)frames->data, .count = frames->len,
                    .end = record.end == FRAMES_WHOLE ? STACK_WHOLE : STACK_CUT};
    resolver_mend(session->resolver, &origin, &raw);
    record.end = raw.end == STACK_WHOLE ? FRAMES_WHOLE : record.end;
    if (is_optional && record.end != FRAMES_WHOLE) {
        if (feed->stacks)
            feed->stacks[token] = 0;
        return;
    }
    AddressSpace *space = feed->peer->space;
    map_generated_code(session, space, frames, time);
    if (record.end == FRAMES_LACK_CFI && frames->len)
        warn_of_missing_cfi(session, space, frames);
    if (record.end == FRAMES_TOO_DEEP)
        warn_of_depth(session, feed->peer);
    resolver_count_walk(session->resolver, record.end != FRAMES_CUT);
    if (!feed->stacks)
        feed->stacks = g_new0(uint32_t, STACK_TOKENS + 1);
    StackWriter *stacks = resolver_stack_writer(session->resolver);
    stack_writer_lease(stacks, true);
    feed->stacks[token] = resolver_intern(session->resolver, &origin, &raw);
    stack_writer_lease(stacks, false);
}

void runtime_stacks_renew(const Feed *feed, StackWriter *stacks)
{
    for (size_t token = 1; feed->stacks && token <= STACK_TOKENS; token++)
        stack_writer_use(stacks, feed->stacks[token]);
}
