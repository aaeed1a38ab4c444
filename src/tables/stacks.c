/* Declares the dictionary tables. */
#include "tables/stacks.h"

#include "tables/built_in.h"

static const Column image_columns[] = {
    [IMAGE_ID] = {"id", COLUMN_U32, "", "Id of the image"},
    [IMAGE_PATH] = {"path", COLUMN_STRING, "", "Path of the file when it was mapped"},
    [IMAGE_BUILD_ID] = {"build_id", COLUMN_STRING, "", "GNU build id in hex, if it has one"},
    [IMAGE_SIZE] = {"size", COLUMN_U64, "bytes", "Size of the file, or 0 if it was not found"},
    [IMAGE_MODIFIED] = {"modified", COLUMN_U64, "ns", "When the file last changed, since 1970"},
};
const Table images_table = {"kymo_images", "Executables and libraries that were mapped",
                            WITH_COUNT(image_columns), .is_dictionary = true};

#define STATE(constant, name, doc) {name, doc},
static const EnumState frame_kinds[] = {EACH_FRAME_KIND(STATE)};
static const Column frame_columns[] = {
    [FRAME_ID] = {"id", COLUMN_U32, "", "Id of the frame"},
    [FRAME_KIND] = {"kind", COLUMN_ENUM, "", "What sort of code it is", WITH_COUNT(frame_kinds)},
    [FRAME_IMAGE] = {"image", COLUMN_U32, "", "Id of its image, or 0"},
    [FRAME_OFFSET] = {"offset", COLUMN_ADDRESS, "",
                      "ELF address in the image, or else in the process; a caller's is the last "
                      "byte of its call"},
};
const Table frames_table = {"kymo_frames", "Places in code that stacks pass through",
                            WITH_COUNT(frame_columns), .is_dictionary = true};

static const Column stack_columns[] = {
    [STACK_ID] = {"id", COLUMN_STACK, "", "Id of the stack"},
    [STACK_PARENT] = {"parent", COLUMN_STACK, "", "Id of the stack of its callers, or 0"},
    [STACK_FRAME] = {"frame", COLUMN_U32, "", "Id of its innermost frame"},
};
const Table stacks_table = {"kymo_stacks", "Call stacks, as a tree of frames",
                            WITH_COUNT(stack_columns), .is_dictionary = true};

static const Column symbol_columns[] = {
    [SYMBOL_FRAME] = {"frame", COLUMN_U32, "", "Id of the frame"},
    [SYMBOL_DEPTH] = {"depth", COLUMN_U32, "", "0 for its function; 1, 2, ... for inlined calls"},
    [SYMBOL_FUNCTION] = {"function", COLUMN_STRING, "", "Readable name of the function"},
    [SYMBOL_MANGLED] = {"mangled", COLUMN_STRING, "", "Its linker name, where that differs"},
    [SYMBOL_DECLARED_IN] = {"declared_in", COLUMN_STRING, "", "Source file that defines it"},
    [SYMBOL_FILE] = {"file", COLUMN_STRING, "", "Source file of the code, or of the inlined call"},
    [SYMBOL_LINE] = {"line", COLUMN_U32, "", "Line in that file, or 0"},
    [SYMBOL_UNIT] = {"unit", COLUMN_STRING, "", "Compilation unit"},
};
const Table symbols_table = {"kymo_symbols", "Names and source lines of frames",
                             WITH_COUNT(symbol_columns), .is_dictionary = true};

const TableSet stacks_table_set = {
    TABLES(&images_table, &frames_table, &stacks_table, &symbols_table)};
