/* Writes one Parquet file of flat columns, a row group at a time. */
#pragma once

#include "export/warehouse/warehouse.h"

#include <stdio.h>

typedef struct ParquetFile ParquetFile;

/* The table must outlive the file. The caller checks the stream for write errors. */
ParquetFile *parquet_file_new(const Table *table, FILE *out);
void parquet_file_add(ParquetFile *file, const SinkValue *row);

/* Writes the footer, with `note` as it is among its metadata unless that is NULL, and frees it. */
void parquet_file_finish(ParquetFile *file, const char *note);
