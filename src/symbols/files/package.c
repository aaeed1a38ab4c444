/* Fedora and its kin name the package in a note. On Debian and its kin, dpkg lists each one's files. */
#include "symbols/files/package.h"

#include <string.h>

#define DPKG_LISTS "/var/lib/dpkg/info"

static char *package_by_note(const Binary *binary)
{
    enum { NOTE_HEADER_BYTES = 16 };
    g_autoptr(GBytes) note = binary_read_section(binary, ".note.package", &(uint64_t){0});
    size_t size = 0;
    const char *bytes = note ? g_bytes_get_data(note, &size) : NULL;
    if (size <= NOTE_HEADER_BYTES)
        return NULL;
    g_autofree char *text = g_strndup(bytes + NOTE_HEADER_BYTES, size - NOTE_HEADER_BYTES);
    g_autoptr(GRegex) name =
        g_regex_new("\"type\": ?\"rpm\".*?\"name\": ?\"([\\w.+-]+)\"", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(name, text, 0, &match)
               ? g_match_info_expand_references(match, "\\1-debuginfo", NULL)
               : NULL;
}

static char *package_by_list(const char *path)
{
    /* A package may still list /lib and /bin, which are links into /usr. */
    g_autofree char *line = g_strconcat("\n", path, "\n", NULL);
    g_autofree char *short_line = g_strconcat(
        "\n", path + (g_str_has_prefix(path, "/usr/") ? strlen("/usr") : 0), "\n", NULL);
    g_autoptr(GDir) folder = g_dir_open(DPKG_LISTS, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *list_path = g_build_filename(DPKG_LISTS, name, NULL);
        g_autofree char *list = NULL;
        if (!g_str_has_suffix(name, ".list") ||
            !g_file_get_contents(list_path, &list, NULL, NULL) ||
            (!strstr(list, line) && !strstr(list, short_line)))
            continue;
        int length = (int)MIN(strcspn(name, ":"), strlen(name) - strlen(".list"));
        return g_strdup_printf("%.*s-dbgsym or %.*s-dbg", length, name, length, name);
    }
    return NULL;
}

char *debug_package_of(const Binary *binary)
{
    char *package = package_by_note(binary);
    bool may_be_listed =
        g_str_has_prefix(binary->path, "/usr/") || g_str_has_prefix(binary->path, "/lib") ||
        g_str_has_prefix(binary->path, "/bin/") || g_str_has_prefix(binary->path, "/sbin/");
    return package || !may_be_listed ? package : package_by_list(binary->path);
}
