/* The frames of the code in images: one for each address, named on the namer's threads. */
#pragma once

#include "stacks/address_space.h"
#include "stacks/image_set.h"
#include "stacks/namer.h"

typedef struct NativeFrames NativeFrames;

/* It adds each new frame to `keys`, which is from frame_keys_new. */
NativeFrames *native_frames_new(StackWriter *stacks, ImageSet *images, Namer *namer, GArray *keys);
void native_frames_free(NativeFrames *frames);

/* Returns the id of the frame at an address in a mapping of an image. */
uint32_t native_frames_get(NativeFrames *frames, const Mapping *mapping, uint64_t address);

/* Code that a linker has folded is a frame of its own for each caller, since the call may tell which
 * function was meant. `caller` is an address in the space. */
uint32_t native_frames_get_called(NativeFrames *frames, const Mapping *mapping, uint64_t address,
                                  const AddressSpace *space, uint64_t caller);

/* Returns NULL for a frame that is not native. */
const Image *native_frames_image(const NativeFrames *frames, uint32_t frame);

/* Counts a sample whose innermost frame this is, of whatever kind. */
void native_frames_count(NativeFrames *frames, uint32_t frame);

/* Warns of each image in which many samples have no name, for want of a debug file. */
void native_frames_warn_of_unnamed(const NativeFrames *frames, ImageWarnings *warnings);
