/* Finds the symbol of a lock that is a global variable. */
#pragma once

#include "stacks/address_space.h"

typedef struct LockNames LockNames;

LockNames *lock_names_new(void);
void lock_names_free(LockNames *names);

/* Returns NULL if the address is in no image of the space, or has no symbol. Free it with g_free. */
char *lock_names_find(LockNames *names, const AddressSpace *space, uint64_t address);
