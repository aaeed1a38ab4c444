/* What a recording says of its run before the run begins. */
#pragma once

#include "format/writer.h"
#include "record/session/options.h"
#include "record/target/attach.h"

/* `attachment` is zeroed for a command. */
void note_run(Writer *writer, const RecordOptions *options, const Attachment *attachment);
