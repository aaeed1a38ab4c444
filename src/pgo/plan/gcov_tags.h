/* The numbers in the .gcno and .gcda files of gcc 12 and later. A file is 32-bit words: a header,
 * and then records of a tag, a length in bytes and a body. */
#pragma once

enum {
    GCOV_NOTES_MAGIC = 0x67636e6f,
    GCOV_DATA_MAGIC = 0x67636461,
    GCOV_HEADER_WORDS = 4, /* magic, version, stamp and checksum */
    GCOV_FUNCTION = 0x01000000,
    GCOV_BLOCKS = 0x01410000,
    GCOV_ARCS = 0x01430000,
    GCOV_LINES = 0x01450000,
    GCOV_ARC_COUNTS = 0x01a10000,
};

#define GCOV_SUMMARY 0xa1000000U
