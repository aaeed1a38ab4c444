/* Finds a program's files in its arguments and among its descriptors. */
#include "record/target/program_files.h"

#include "files/input_files.h"
#include "stacks/proc_folder.h"

#include <glib.h>
#include <unistd.h>

static void protect_named(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "/" : folder, name, NULL);
    input_files_add(path, "a file that the program is given");
    input_files_mention(name);
}

/* A name may follow an option's `=`, or stand in a list or a script. */
static void protect_word(const char *folder, const char *word)
{
    protect_named(folder, word);
    if (strchr(word, '='))
        protect_named(folder, strchr(word, '=') + 1);
    g_auto(GStrv) parts = g_strsplit_set(word, " \t\n\"'`=,:;@<>|&()", -1);
    for (char **part = parts; *parts && parts[1] && *part; part++)
        if (**part)
            protect_named(folder, *part);
}

static void protect_open_files(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        /* The mode of the link is that in which the file is open. */
        struct stat link;
        bool is_written = lstat(path, &link) == 0 && (link.st_mode & S_IWUSR);
        (is_written ? input_files_add_written
                    : input_files_add)(path, "a file that the program has open");
    }
}

void protect_files_of_command(char *const *command)
{
    for (char *const *word = command; *word; word++)
        protect_word(".", *word);
    protect_open_files("/proc/self/fd");
}

void protect_files_of_process(pid_t pid)
{
    g_autofree char *folder = proc_path(pid, 0, "cwd");
    g_autofree char *descriptors = proc_path(pid, 0, "fd");
    gsize size = 0;
    g_autofree char *words = proc_read(pid, 0, "cmdline", &size);
    for (gsize at = 0; at < size; at += strlen(words + at) + 1)
        protect_word(folder, words + at);
    protect_open_files(descriptors);
}
