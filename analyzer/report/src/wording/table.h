/* The words for each kind of finding. */
#ifndef REPORT_WORDING_TABLE_H
#define REPORT_WORDING_TABLE_H

#include "wording/sentences.h"

/* What a finding's count, its cost's packets and its cost's time are, as plural phrases. */
struct summary_wording {
    const char *things; /* NULL if the worst occurrence says it all */
    const char *packets;
    const char *time;
    bool quotes_worst; /* the totals say too little by themselves */
};

struct wording {
    const char *title; /* a few words */
    sentence_writer *sentence;
    struct summary_wording summary;
    const char *advice;
    sentence_writer *advise; /* in its place, where the advice depends on the facts */
    const char *counters;
};

extern const struct wording roce_wordings[ROCE_FINDING_KIND_COUNT];

#endif
