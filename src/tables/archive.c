/* Declares the tables of source and code. */
#include "tables/archive.h"

#include "tables/built_in.h"

static const Column source_columns[] = {
    [SOURCE_PATH] = {"path", COLUMN_STRING, "", "Path of the file, as in kymo_symbols"},
    [SOURCE_FINGERPRINT] = {"fingerprint", COLUMN_U64, "",
                            "Length and CRC-32 of its text, with plain line ends"},
    [SOURCE_IS_NEWER] = {"newer", COLUMN_BOOL, "", "It was changed after its binary was built"},
};
const Table sources_table = {"kymo_sources", "Source files as they were when the recording ended",
                             WITH_COUNT(source_columns)};

static const Column source_line_columns[] = {
    [SOURCE_LINE_PATH] = {"path", COLUMN_STRING, "", "Path of the file"},
    [SOURCE_LINE_NUMBER] = {"line", COLUMN_U32, "", "Number of the line, from 1"},
    [SOURCE_LINE_TEXT] = {"text", COLUMN_STRING, "", "Its text"},
};
const Table source_lines_table = {"kymo_source_lines", "Archived lines of source",
                                  WITH_COUNT(source_line_columns)};

static const Column code_columns[] = {
    [CODE_ROW_IMAGE] = {"image", COLUMN_U32, "", "Id of the image"},
    [CODE_ROW_START] = {"start", COLUMN_ADDRESS, "", "ELF address of the function"},
    [CODE_ROW_ADDRESS] = {"address", COLUMN_ADDRESS, "", "ELF address of the instruction"},
    [CODE_ROW_SIZE] = {"size", COLUMN_U32, "bytes", "Its length"},
    [CODE_ROW_TEXT] = {"text", COLUMN_STRING, "", "The instruction, disassembled"},
    [CODE_ROW_FUNCTION] = {"function", COLUMN_STRING, "", "The innermost function inlined there"},
    [CODE_ROW_FILE] = {"file", COLUMN_STRING, "", "Source file of that function's code"},
    [CODE_ROW_LINE] = {"line", COLUMN_U32, "", "Line in that file, or 0"},
    [CODE_ROW_OUTER_FUNCTION] = {"outer_function", COLUMN_STRING, "", "The real function"},
    [CODE_ROW_OUTER_FILE] = {"outer_file", COLUMN_STRING, "", "Source file of its code or call"},
    [CODE_ROW_OUTER_LINE] = {"outer_line", COLUMN_U32, "", "Line in that file, or 0"},
};
const Table code_table = {"kymo_code", "Archived instructions of the functions that were hit",
                          WITH_COUNT(code_columns)};

const TableSet archive_table_set = {TABLES(&sources_table, &source_lines_table, &code_table)};
