/* The values of one column of a row group, and their encoding. No value is null. */
#pragma once

#include "export/warehouse/warehouse.h"

/* The numbers are those of parquet.thrift. */
typedef enum PhysicalType {
    PHYSICAL_BOOLEAN = 0,
    PHYSICAL_INT32 = 1,
    PHYSICAL_INT64 = 2,
    PHYSICAL_DOUBLE = 5,
    PHYSICAL_BYTE_ARRAY = 6,
} PhysicalType;

typedef enum ParquetEncoding {
    ENCODING_PLAIN = 0,
    ENCODING_RLE = 3,
    ENCODING_DELTA = 5,
    ENCODING_DICTIONARY = 8,
} ParquetEncoding;

typedef struct ParquetColumn {
    const Column *column;
    PhysicalType type;
    bool is_unsigned;
    GArray *values;       /* of uint64_t; for text, indexes into `texts` */
    GPtrArray *texts;     /* valid UTF-8 */
    GHashTable *text_ids; /* by the text as it was given; each is 1 too high */
} ParquetColumn;

/* The caller gives the arrays, empty. Bounds are plain values. */
typedef struct EncodedColumn {
    GByteArray *dictionary;
    GByteArray *data;
    GByteArray *least;
    GByteArray *most;
    bool has_bounds;
    size_t dictionary_count;
    ParquetEncoding encoding;
} EncodedColumn;

void parquet_column_init(ParquetColumn *values, const Column *column);
void parquet_column_clear(ParquetColumn *values);

/* Returns about how many more bytes of memory the column now takes. */
size_t parquet_column_add(ParquetColumn *values, SinkValue value);

/* Encodes the values, of which there must be some, and forgets them. */
void parquet_column_encode(ParquetColumn *values, EncodedColumn *encoded);
