/* A small pool allocator that tells kymo what it does.
 *
 *     cc -O2 -g allocator.c $(pkg-config --cflags --libs kymo) -o allocator
 *     kymo record ./allocator
 *     kymo report --view events
 *     kymo report --view zones
 *     kymo report --metric take.size --view callers
 *     kymo report --metric take.size --by 'label(pool)'
 *     kymo sql profile.kymo 'SELECT source, count(*) FROM take GROUP BY source'
 */
#include <kymo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

KYMO_KIND(pool, "The pool allocator");
KYMO_ENUM(origin, (fresh, "Cut from the arena"), (reused, "Taken from the free list"));
KYMO_STACK_EVENT(take, pool, "A block was handed out", (address, pool, "Its pool"),
                 (address, block, "The block"), (bytes, size, "Its size"),
                 (origin, source, "Where it came from"));
KYMO_EVENT(request, pool, "A request came in", (interned, route, "What it asked for"));
KYMO_HOT_EVENT(give, pool, "A block came back", (address, pool, "Its pool"),
               (address, block, "The block"));

enum { ARENA_BYTES = 1 << 20, REQUESTS = 100, TOKENS = 50 };

typedef struct Block {
    struct Block *next;
} Block;

typedef struct Pool {
    size_t block_bytes;
    Block *free;
} Pool;

static _Alignas(max_align_t) char arena[ARENA_BYTES];
static size_t used_bytes;

static Block *pool_take(Pool *pool)
{
    Block *block = pool->free;
    enum origin source = block ? origin_reused : origin_fresh;
    if (block) {
        pool->free = block->next;
    } else if (used_bytes + pool->block_bytes <= ARENA_BYTES) {
        block = (Block *)(void *)(arena + used_bytes);
        used_bytes += pool->block_bytes;
        kymo_counter("arena bytes", (double)used_bytes);
    } else {
        abort();
    }
    KYMO_EMIT(take, pool, block, pool->block_bytes, source);
    return block;
}

static void pool_give(Pool *pool, Block *block)
{
    KYMO_EMIT(give, pool, block);
    block->next = pool->free;
    pool->free = block;
}

static Block *parse(Pool *tokens)
{
    KYMO_ZONE("parse");
    Block *list = NULL;
    for (int i = 0; i < TOKENS; i++) {
        Block *token = pool_take(tokens);
        token->next = list;
        list = token;
    }
    return list;
}

static void serve(Pool *tokens, Pool *replies)
{
    KYMO_ZONE("request");
    for (Block *token = parse(tokens), *next; token; token = next) {
        next = token->next;
        pool_give(tokens, token);
    }
    pool_take(replies); /* never given back, as the counter shows */
}

int main(void)
{
    Pool tokens = {.block_bytes = 32};
    Pool replies = {.block_bytes = 1024};
    kymo_name_thread("server");
    kymo_label(&tokens, "tokens");
    kymo_label(&replies, "replies");

    kymo_pause(); /* touching the arena's pages is of no interest */
    memset(arena, 0, sizeof arena);
    kymo_resume();

    kymo_mark("serving");
    const KymoString *routes[] = {kymo_intern("/search"), kymo_intern("/order")};
    for (int i = 0; i < REQUESTS; i++) {
        KYMO_EMIT(request, routes[i % 2]);
        serve(&tokens, &replies);
    }
    kymo_sample_resources("served");
    kymo_flush(); /* from here on, a reader of the file sees all of that */
    printf("%zu bytes of the arena are in use\n", used_bytes);
    return 0;
}
