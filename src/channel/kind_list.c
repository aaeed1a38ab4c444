/* Decides which kinds a list switches on. */
#include "channel/kind_list.h"

#include <string.h>
#include <strings.h>

#define SEPARATORS ", \t\r\n"

bool kind_list_next(const char **list, KindItem *item)
{
    const char *at = *list + strspn(*list, SEPARATORS);
    if (!*at)
        return false;
    item->is_off = *at == '-';
    item->name = at + item->is_off;
    item->length = strcspn(item->name, SEPARATORS);
    *list = item->name + item->length;
    return true;
}

bool kind_item_is(const KindItem *item, const char *name)
{
    return strlen(name) == item->length && strncasecmp(item->name, name, item->length) == 0;
}

bool kind_is_built_in(const char *name)
{
    return !strcasecmp(name, "zones") || !strcasecmp(name, "marks") ||
           !strcasecmp(name, "counters") || !strcasecmp(name, "pipeline");
}

bool kind_list_selects(const char *list, const char *name)
{
    bool is_on = true;
    KindItem item;
    for (bool is_first = true; kind_list_next(&list, &item); is_first = false) {
        /* A list that starts by naming a kind asks for no others of the program's. */
        if (is_first && !item.is_off)
            is_on = kind_is_built_in(name);
        if (kind_item_is(&item, name) || kind_item_is(&item, "all"))
            is_on = !item.is_off;
        else if (kind_item_is(&item, "none"))
            is_on = false;
    }
    return is_on;
}
