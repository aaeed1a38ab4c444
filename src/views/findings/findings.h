/* The rows of `kymo explain`. */
#pragma once

enum {
    FINDING_COST,
    FINDING_NAME,
    FINDING_FUNCTION,
    FINDING_EVIDENCE,
    FINDING_PLACE,
    FINDING_REMEDY,
    FINDING_COMMAND
};
