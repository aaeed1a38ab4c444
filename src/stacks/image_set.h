/* Every image of a recording. Gets hold of the very file that was mapped, as soon as it hears of
 * the mapping, since the name on disk may soon mean another file or none. */
#pragma once

#include "format/writer.h"
#include "stacks/image.h"
#include "stacks/image_warnings.h"
#include "stacks/live_process.h"

typedef struct ImageSet ImageSet;

ImageSet *image_set_new(Writer *writer, ImageWarnings *warnings);
void image_set_free(ImageSet *set);

/* Returns the image that an event maps, or NULL for generated code. `task` is a live thread of
 * the process, or 0. The set owns the image. */
Image *image_set_get(ImageSet *set, pid_t task, const MapEvent *event);

/* Adds an image without looking for its file. */
Image *image_set_add_absent(ImageSet *set, const char *path, const char *build_id);

/* Call before a stack passes through an image, and so before another thread sees its binary. */
void image_set_use(ImageSet *set, Image *image);
