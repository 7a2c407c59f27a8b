/*
 * Quantities as people type them, and as our outputs print them. Each parser takes the whole text
 * or returns false. Hosts, QPs and findings are in report/typed.h.
 */
#ifndef ROCE_CLI_VALUES_H
#define ROCE_CLI_VALUES_H

#include <stdbool.h>
#include <stdint.h>

/* A number that names something: decimal, even with zeros in front, or hex after "0x". */
bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number);

/* The same, or "1,000,000", "1_000_000", "1e6", "1.5M" or "10k", in powers of 1000. */
bool parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count);

/* "64M", "1.5 GiB", "128 B" or plain bytes, in powers of 1024. */
bool parse_size(const char *text, uint64_t least, uint64_t most, uint64_t *bytes);

/* "100G", "100Gb/s", "100GbE", "2.5g", "800 Mbps", "100 Gb/sec (4X EDR)" or plain bits a second. */
bool parse_speed(const char *text, uint64_t *bits_per_second);

/* "0.5", "10" or "10x"; above zero. */
bool parse_factor(const char *text, double *factor);

/* "5", "2.5%" or "0". */
bool parse_percent(const char *text, double *percent);

/* "500us", "1.5 ms", "1d", "1h30m" or plain seconds, of any length that a timestamp can have. */
bool parse_time(const char *text, int64_t *ns);

/* The same, up to a year. */
bool parse_seconds(const char *text, int64_t *ns);

/*
 * The same, where a plain "500" could mean any unit. Without one, it takes only 0, and seconds as
 * we print them: "0.25" or "+2".
 */
bool parse_duration(const char *text, int64_t *ns);

/* Whether the text is "all", in any case. */
bool means_all(const char *text);

#endif
