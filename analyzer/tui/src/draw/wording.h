/* Values as the screens write them, beside those of report/units.h. */
#ifndef ROCE_TUI_WORDING_H
#define ROCE_TUI_WORDING_H

#include "base/macros.h"
#include "base/time.h"
#include "engine/connection.h"
#include "report/units.h"

/* Adds an item to a list, after a comma unless it is the first. */
void words_add(struct roce_phrase *words, const char *format, ...) ROCE_PRINTF(2, 3);

/* These write "-" for a negative value. */
struct roce_text plain_number(int64_t number); /* "1234567" */
struct roce_text short_count(int64_t count);   /* "9999", "12.3k", "1.23M": at most 5 columns */
struct roce_text short_bytes(int64_t bytes);
struct roce_text per_second(double rate);  /* "0.2/s", "12.3k/s" */
struct roce_text percentage(double share); /* of a share from 0 to 1 */

/* "192.0.2.1/20", as the filter and --qp take it. */
struct roce_phrase end_words(const struct roce_address *address, int32_t number);

/* An end's QP number, or on iWARP its TCP port. */
int32_t end_number(const struct roce_connection *connection, size_t end);

struct roce_phrase finding_words(enum roce_finding_kind kind); /* "ID" or "ID:CAUSE" */

/* Local time for a live capture, where `origin_ns` is ROCE_UNKNOWN; else seconds after that. */
struct roce_phrase moment_words(int64_t ns, int64_t origin_ns, int decimals);

#endif
