/* Declares the tables of pipelines. The runtime sends their fields in the order of the columns. */
#include "tables/pipeline.h"

#include "tables/built_in.h"

#define STAGE_COLUMNS(when)                                                         \
    EVENT_COLUMNS(when), {"component", COLUMN_STRING, "", "Name of the component"}, \
    {                                                                               \
        "instance", COLUMN_U32, "", "Tells the components of one process apart"     \
    }

static const EnumState phases[] = {
    [PHASE_IDLE] = {"idle", "It has ended a phase, and begun no other"},
    [PHASE_SETUP] = {"setup", "It is getting ready"},
    [PHASE_STEADY] = {"steady", "It is doing its usual work"},
    [PHASE_CLEANUP] = {"cleanup", "It is winding down"},
    [PHASE_OPENED] = {"opened", "It has named no phase yet"},
    [PHASE_CLOSED] = {"closed", "It was closed"},
};

static const Column component_columns[] = {
    STAGE_COLUMNS("When the phase began"),
    [COMPONENT_PHASE] = {"phase", COLUMN_ENUM, "", "Its phase from then on", WITH_COUNT(phases)},
    [COMPONENT_TYPE] = {"type", COLUMN_STRING, "", "Its type, such as decoder"},
    [COMPONENT_DOMAINS] = {"domains", COLUMN_STRING, "", "Its domains, such as audio,video"},
};
const Table components_table = {
    "kymo_components", "The components of pipelines, and their phases",
    WITH_COUNT(component_columns),
    .lasting =
        &(const Lasting){COLUMN_BIT(EVENT_PROCESS_COLUMN) | COLUMN_BIT(STAGE_INSTANCE_COLUMN),
                         COMPONENT_PHASE, 1 << PHASE_CLOSED},
    .shape = {ROWS_INSTANTS, .label = {{"component", "phase"}, .joins = true}}};

static const EnumState actions[] = {
    [TRANSFER_REQUESTED] = {"requested", "The component began to wait for one from the peer"},
    [TRANSFER_RECEIVED] = {"received", "It came from the peer"},
    [TRANSFER_SENT] = {"sent", "It went to the peer"},
    [TRANSFER_PASSED] = {"passed", "It came from the source, and went straight to the peer"},
    [TRANSFER_DROPPED] = {"dropped", "It was thrown away"},
};

static const EnumState units[] = {
    [UNIT_FRAME] = {"frame", "A unit of content"},
    [UNIT_BUFFER] = {"buffer", "Any other memory, such as an empty buffer"},
};

static const Column transfer_columns[] = {
    STAGE_COLUMNS("When it happened"),
    [TRANSFER_ACTION] = {"action", COLUMN_ENUM, "", "What happened", WITH_COUNT(actions)},
    [TRANSFER_UNIT] = {"unit", COLUMN_ENUM, "", "What it happened to", WITH_COUNT(units)},
    [TRANSFER_ADDRESS] = {"address", COLUMN_ADDRESS, "", "Its address, or 0"},
    [TRANSFER_SIZE] = {"size", COLUMN_U64, "bytes", "Its size"},
    [TRANSFER_PEER] = {"peer", COLUMN_STRING, "", "Name of the other end"},
    [TRANSFER_SOURCE] = {"source", COLUMN_STRING, "", "Where one that was passed on came from"},
};
const Table transfers_table = {
    "kymo_transfers", "Frames and buffers that changed hands", WITH_COUNT(transfer_columns),
    .shape = {ROWS_INSTANTS, .label = {{"component", "action", "unit", "peer"}, .joins = true}}};

static const EnumState directions[] = {{"received", "It came from the peer"},
                                       {"sent", "It went to the peer"}};

static const Column command_columns[] = {
    STAGE_COLUMNS("When it happened"),
    {"action", COLUMN_ENUM, "", "Which way it went", WITH_COUNT(directions)},
    {"name", COLUMN_STRING, "", "Name of the command"},
    {"argument", COLUMN_I64, "", "Its argument"},
    {"peer", COLUMN_STRING, "", "Name of the other end"},
};
const Table commands_table = {
    "kymo_commands", "Commands between components", WITH_COUNT(command_columns),
    .shape = {ROWS_INSTANTS, .label = {{"component", "action", "name", "peer"}, .joins = true}}};

static const Column sync_columns[] = {
    STAGE_COLUMNS("When both were presented"),
    [SYNC_AUDIO] = {"audio", COLUMN_I64, "ns", "Media time of the sound"},
    [SYNC_VIDEO] = {"video", COLUMN_I64, "ns", "Media time of the picture"},
    [SYNC_DRIFT] = {"drift", COLUMN_I64, "ns", "How far the picture was ahead of the sound"},
};
const Table sync_points_table = {"kymo_sync_points", "How well sound and picture kept together",
                                 WITH_COUNT(sync_columns),
                                 .shape = {ROWS_INSTANTS, .label = {{"component"}}}};

static const Column helper_columns[] = {
    STAGE_COLUMNS("When it was reported"),
    [HELPER_TID] = {"started_tid", COLUMN_U32, "", "The kernel's id of the thread that it started"},
    [HELPER_NAME] = {"name", COLUMN_STRING, "", "What the component calls that thread"},
};
const Table component_threads_table = {"kymo_component_threads", "Threads that components started",
                                       WITH_COUNT(helper_columns),
                                       .lasting = &(const Lasting){COLUMN_BIT(HELPER_TID)}};

static const Column value_columns[] = {
    STAGE_COLUMNS("When it was reported"),
    {"name", COLUMN_STRING, "", "Name of the value"},
    {"value", COLUMN_F64, "", "Its number"},
    {"text", COLUMN_STRING, "", "Its text"},
};
const Table component_values_table = {
    "kymo_component_values", "Free-form values of components", WITH_COUNT(value_columns),
    .shape = {ROWS_INSTANTS, .label = {{"component", "name"}, .joins = true}}};

const TableSet pipeline_table_set = {TABLES(&components_table, &transfers_table, &commands_table,
                                            &sync_points_table, &component_threads_table,
                                            &component_values_table)};
