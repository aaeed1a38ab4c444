/* A program to try kymo on: it makes up a text, and finds its commonest word by sorting. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORD_COUNT = 2000000, WORD_BYTES = 8 };

typedef char Word[WORD_BYTES];

static void make_up_words(Word *words)
{
    uint64_t state = 1;
    for (size_t i = 0; i < WORD_COUNT; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        snprintf(words[i], WORD_BYTES, "w%u", (unsigned)(state >> 40) % 50000);
    }
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void print_commonest(Word *sorted)
{
    size_t best = 0;
    size_t best_count = 0;
    for (size_t i = 0, count = 0; i < WORD_COUNT; i++) {
        count = i && strcmp(sorted[i], sorted[i - 1]) == 0 ? count + 1 : 1;
        if (count > best_count) {
            best = i;
            best_count = count;
        }
    }
    printf("the commonest word is %s, used %zu times\n", sorted[best], best_count);
}

int main(void)
{
    Word *words = calloc(WORD_COUNT, sizeof *words);
    if (!words)
        return 1;
    make_up_words(words);
    qsort(words, WORD_COUNT, sizeof *words, compare_words);
    print_commonest(words);
    free(words);
    return 0;
}
