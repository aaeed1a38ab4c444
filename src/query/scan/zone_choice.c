/* Matches each name once. */
#include "query/scan/zone_choice.h"

#include "util/short_names.h"

#include <fnmatch.h>

enum { IS_PASSED_OVER = 1, IS_CHOSEN };

bool zone_is_chosen(ZoneChoice *choice, uint64_t name)
{
    uint32_t *answer = id_map_slot(&choice->answers, name, 0);
    if (!*answer) {
        const char *text = recording_string(choice->recording, name);
        *answer = function_is_called(text, choice->wanted) || fnmatch(choice->wanted, text, 0) == 0
                      ? IS_CHOSEN
                      : IS_PASSED_OVER;
    }
    return *answer == IS_CHOSEN;
}
