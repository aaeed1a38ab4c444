/* Turns an area of counts into rows. */
#pragma once

#include "format/writer.h"

/* Writes nothing if no counted program has used the area. Trusts none of its bytes. */
void count_harvest(int area_fd, Writer *writer);
