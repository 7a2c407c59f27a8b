/* How the reports name each cap, and what they say of that which went beyond it. */
#ifndef REPORT_CAPS_H
#define REPORT_CAPS_H

#include "engine/snapshot.h"

struct limit_words {
    const char *key;
    const char *noun;
    const char *fate;
};

static inline const struct limit_words *limit_words(enum roce_limit limit)
{
    static const struct limit_words words[ROCE_LIMIT_COUNT] = {
        [ROCE_LIMIT_PAUSE] =
            {"pause", "packet",
             "with pauses from more senders than are followed: they have no row and no finding."},
        [ROCE_LIMIT_DCBX] = {"dcbx", "packet",
                             "with DCBX from more link partners than are listed."},
        [ROCE_LIMIT_ERSPAN] = {"erspan", "packet",
                               "in more ERSPAN sessions than are followed: the mirror's drops "
                               "there are not counted."},
        [ROCE_LIMIT_STATIONS] =
            {"stations", "sighting",
             "of more MAC addresses than are kept: the direction of their pauses is not known."},
        [ROCE_LIMIT_CM] = {"cm", "CM request", "forgotten while still unanswered."},
        [ROCE_LIMIT_REQUESTS] =
            {"requests", "request",
             "counted but not timed, as too many were awaiting an answer at once."},
        [ROCE_LIMIT_RESPONSES] =
            {"responses", "response",
             "passed long before the connection could be paired: counted, but not timed."},
        [ROCE_LIMIT_STRICT] = {"strict", "packet",
                               "not checked against the other direction, as too many were open "
                               "at once or their connection could not be paired."},
        [ROCE_LIMIT_SFLOW] =
            {"sflow", "sighting",
             "of more sFlow agents, ports or ways of one QP than are kept: those are not listed."},
    };

    return &words[limit];
}

#endif
