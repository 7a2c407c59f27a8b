/* Option values as people type them. Each parser takes the whole text or returns false. */
#ifndef ROCE_CLI_VALUES_H
#define ROCE_CLI_VALUES_H

#include "report/selection.h"

/* Decimal, even with zeros in front, or hex after "0x". */
bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number);

/* "100G", "100Gb/s", "100GbE", "2.5g", "800 Mbps", or plain bits a second. */
bool parse_speed(const char *text, uint64_t *bits_per_second);

/* "500us", "1.5 ms", "2s". Only 0 needs no unit. */
bool parse_duration(const char *text, int64_t *ns);

/* What roce_address_parse() takes, also in square brackets. */
bool parse_address(const char *text, struct roce_address *address);

/* "N" or "ADDRESS/N". */
bool parse_qp(const char *text, struct roce_qp_name *name);

#endif
