/* Holds a number of small blocks at once, and then frees every other one. */
#include <stdlib.h>

typedef struct ChainLink {
    struct ChainLink *next;
} ChainLink;

static ChainLink *volatile first;

int main(int count, char **words)
{
    for (long left = count > 1 ? strtol(words[1], NULL, 10) : 0; left > 0; left--) {
        ChainLink *link = malloc(sizeof *link + (size_t)left % 16);
        if (!link)
            return 1;
        link->next = first;
        first = link;
    }
    for (ChainLink *kept = first; kept && kept->next; kept = kept->next) {
        ChainLink *freed = kept->next;
        kept->next = freed->next;
        free(freed);
    }
    return 0;
}
