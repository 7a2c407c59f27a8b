/* The words for a cause that rests on adapters' counters. */
#ifndef REPORT_WORDING_COUNTED_H
#define REPORT_WORDING_COUNTED_H

#include "wording/sentences.h"

/* counted.c */
const char *roce_counted_title(const struct roce_cause *cause);  /* NULL for its kind's own */
const char *roce_counted_advice(const struct roce_cause *cause); /* likewise */
struct roce_sentence roce_counted_summary(const struct roce_cause *cause);
/* For a cause that the packets show: the counter that bears it out. */
void roce_say_witness(struct roce_sentence *out, const struct roce_cause *cause);

/* nics.c: "12 sequence errors" */
struct roce_phrase roce_nic_amount_text(enum roce_nic_event event, uint64_t value);

#endif
