/* Where code is in one process. Feed it mappings and samples in the order of time. */
#pragma once

#include "stacks/generated_code.h"
#include "stacks/image.h"
#include "stacks/live_process.h"
#include "stacks/provider_set.h"
#include "unwind/rule.h"
#include "util/id_map.h"

typedef struct Mapping {
    uint64_t start;
    uint64_t end;
    uint64_t bias; /* address in the process, less address in the ELF file */
    Image *image;  /* NULL for generated code */
} Mapping;

typedef struct AddressSpace {
    pid_t pid; /* 0 if there is no live process to read */
    GArray *mappings;
    uint64_t version;      /* changes when an address comes to mean something else */
    uint64_t replace_time; /* when code last took the place of other code; or 0 */
    IdMap live_marks;      /* by start: a hash of each mapping that /proc has shown */
    uint64_t refresh_time; /* when a sampler last asked /proc, and how long that took */
    uint64_t refresh_cost_ns;
    bool has_missed_in_vain; /* it asked for a cut stack, and nothing was new */
    RuleCache *rules;        /* NULL until the first walk */
    uint64_t *plain_calls;   /* a cache of generated calls that are in no trampoline; or NULL */
    GeneratedCode *generated;
    GeneratedCode *inherited; /* the parent's, for code generated before a fork; or NULL */
    uint64_t generated_refresh_time;
    Attachments *attachments;
    GArray *doubted; /* of Mapping, or NULL; see moved_code.h */
} AddressSpace;

/* With a `parent`, the new space starts as a copy of it. */
AddressSpace *address_space_new(StackWriter *stacks, pid_t pid, uint64_t start_time,
                                const AddressSpace *parent);
void address_space_free(AddressSpace *space);

/* For a second view of the same process, which then has the providers of the first. */
void address_space_share_providers(AddressSpace *space, const AddressSpace *first);

/* Puts the event's range in place of whatever was there. */
void address_space_map(AddressSpace *space, const MapEvent *event, Image *image);
void address_space_put(AddressSpace *space, Mapping added, uint64_t time);

/* The mapping is valid until the next call of address_space_map. */
const Mapping *address_space_find(const AddressSpace *space, uint64_t address);

/* Returns the first mapping that overlaps a range, or NULL. */
const Mapping *address_space_find_first(const AddressSpace *space, uint64_t start, uint64_t end);

/* Returns whichever knows of the generated code that is at an address at `time`. */
GeneratedCode *address_space_generated(AddressSpace *space, uint64_t address, uint64_t time);

/* Reads code from its file, or else from the live process. Returns how many bytes it got. */
size_t address_space_read_code(const AddressSpace *space, uint64_t address, void *out, size_t size);
