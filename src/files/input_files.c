/* A list of inodes. */
#include "files/input_files.h"

#include <glib.h>

typedef struct InputFile {
    dev_t device;
    ino_t inode;
    const char *role;
    bool is_read;
} InputFile;

static GArray *inputs;
static GHashTable *mentioned_names;

static void add(const char *path, const char *role, bool is_read)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (!inputs)
        inputs = g_array_new(false, false, sizeof(InputFile));
    InputFile input = {status.st_dev, status.st_ino, role, is_read};
    g_array_append_val(inputs, input);
}

void input_files_add(const char *path, const char *role)
{
    add(path, role, true);
}

void input_files_add_written(const char *path, const char *role)
{
    add(path, role, false);
}

const char *input_files_role(const struct stat *file, bool would_replace)
{
    for (guint i = 0; inputs && i < inputs->len; i++) {
        const InputFile *input = &g_array_index(inputs, InputFile, i);
        if (input->device == file->st_dev && input->inode == file->st_ino &&
            (input->is_read || would_replace))
            return input->role;
    }
    return NULL;
}

void input_files_mention(const char *path)
{
    if (!mentioned_names)
        mentioned_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(mentioned_names, g_path_get_basename(path));
}

bool input_files_was_mentioned(const char *name)
{
    return mentioned_names && g_hash_table_contains(mentioned_names, name);
}
