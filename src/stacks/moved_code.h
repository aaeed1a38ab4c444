/* Keeps an image's names for code that a program has copied onto other pages at the same address, as
 * some do to get huge pages. */
#pragma once

#include "stacks/address_space.h"
#include "stacks/image_set.h"

/* For a mapping that has no image. Returns false unless it may be such a copy; it is then mapped as
 * that image's, on trust. */
bool moved_code_map(ImageSet *images, AddressSpace *space, const MapEvent *event);

/* Compares what was mapped on trust with its file, and makes it generated code if they differ. The
 * copy may be made after the mapping, so call this when a stack is walked. */
void moved_code_check(AddressSpace *space);
