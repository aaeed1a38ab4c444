/* Numbers as people read them. */
#pragma once

typedef struct Amount {
    char text[32];
} Amount;

/* Gives "1.24 s", "312 MiB" or "1,204". `unit` is "ns" or "bytes"; any other means a count. */
Amount format_amount(double value, const char *unit);

/* Gives "12.3%". A share above zero never reads as 0. */
Amount format_share(double fraction);
