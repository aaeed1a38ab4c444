/* The list of export formats. */
#include "export/exporter.h"

#include "format/failure.h"

const Exporter all_exporters[] = {
    {"folded", "a line for each stack, as flame graph tools read", export_folded},
};

const size_t exporter_count = G_N_ELEMENTS(all_exporters);

const Exporter *exporter_find(const char *name, GError **error)
{
    return find_named(all_exporters, exporter_count, sizeof *all_exporters, "export format", name,
                      error);
}
