/* Quantities as people read them, with three significant digits. */
#ifndef ROCE_REPORT_UNITS_H
#define ROCE_REPORT_UNITS_H

#include <stdint.h>

#include "base/macros.h"
#include "dissector/address.h"
#include "engine/units.h"

/* The signed ones write "-" for a negative value. */
struct roce_text roce_count_text(uint64_t count);                /* "1,234,567" */
struct roce_text roce_bytes_text(uint64_t bytes);                /* "1.18 MiB" */
struct roce_text roce_duration_text(int64_t ns);                 /* "12.3 us" */
struct roce_text roce_rate_text(int64_t bits_per_second);        /* "97.1 Gb/s" */
struct roce_text roce_share_text(uint64_t part, uint64_t whole); /* "4.2%", "<0.1%" */

/* Returned by value, as an argument for a sentence. */
struct roce_phrase {
    char text[256];
};

struct roce_phrase roce_phrase(const char *format, ...) ROCE_PRINTF(1, 2);

/* "1 packet", "1,024 packets" */
struct roce_phrase roce_plural(uint64_t count, const char *noun);

/* Why a switch dropped a packet: "no buffer space", or "reason 340". */
struct roce_phrase roce_reason_phrase(uint32_t reason);

/* "2024-05-01 12:00:00.123456 UTC". */
struct roce_phrase roce_date_text(int64_t ns);

#endif
