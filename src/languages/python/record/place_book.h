/* The places of all processes, by their keys. Any thread may add to it. */
#pragma once

#include "languages/python/places.h"
#include "stacks/resolver.h"

typedef struct PlaceBook PlaceBook;

PlaceBook *place_book_new(Resolver *resolver);
void place_book_free(PlaceBook *book);

/* `record` is a PlaceRecord with its characters. The program may have written anything there. */
void place_book_add(PlaceBook *book, const void *record, size_t size);

/* Returns the id of a place's frame, or 0. For the resolver's thread. */
uint32_t place_book_frame(PlaceBook *book, uint64_t key);

/* Returns the name in such a record, in UTF-8; or NULL. */
char *place_record_name(const void *record, size_t size);
