/* The tables that the components of a pipeline fill. */
#pragma once

#include "tables/events.h"

/* Each has these after the columns of any event. */
enum { STAGE_NAME_COLUMN = EVENT_FIRST_FIELD, STAGE_INSTANCE_COLUMN, STAGE_FIRST_FIELD };

typedef enum Phase {
    PHASE_IDLE,
    PHASE_SETUP,
    PHASE_STEADY,
    PHASE_CLEANUP,
    PHASE_OPENED,
    PHASE_CLOSED,
    PHASE_COUNT,
} Phase;

enum { COMPONENT_PHASE = STAGE_FIRST_FIELD, COMPONENT_TYPE, COMPONENT_DOMAINS };
extern const Table components_table;

typedef enum TransferAction {
    TRANSFER_REQUESTED,
    TRANSFER_RECEIVED,
    TRANSFER_SENT,
    TRANSFER_PASSED,
    TRANSFER_DROPPED,
} TransferAction;

typedef enum TransferUnit { UNIT_FRAME, UNIT_BUFFER } TransferUnit;

enum {
    TRANSFER_ACTION = STAGE_FIRST_FIELD,
    TRANSFER_UNIT,
    TRANSFER_ADDRESS,
    TRANSFER_SIZE,
    TRANSFER_PEER,
    TRANSFER_SOURCE,
};
extern const Table transfers_table;

extern const Table commands_table;

enum { SYNC_AUDIO = STAGE_FIRST_FIELD, SYNC_VIDEO, SYNC_DRIFT };
extern const Table sync_points_table;

enum { HELPER_TID = STAGE_FIRST_FIELD, HELPER_NAME };
extern const Table component_threads_table;

extern const Table component_values_table;
