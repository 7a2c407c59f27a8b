/* What is kept of a frame from the first pass, in Wireshark's file scope. */
#ifndef ROCE_PLUGIN_RECORD_H
#define ROCE_PLUGIN_RECORD_H

#include "compat.h"
#include "engine/engine.h"

struct link {
    struct link *next;
    int64_t latency_ns; /* in a backward link; or ROCE_UNKNOWN */
    uint32_t serial;    /* of the other frame */
    enum roce_relation relation;
};

struct record {
    struct roce_verdict verdict; /* holds one relation at most; the links hold all */
    struct link *backward;       /* both lists are oldest first */
    struct link *forward;
    wmem_list_t *findings; /* each struct finding that cites the frame, or NULL */
    struct cause *causes;  /* that begin here, worst first; or NULL */
    int64_t time_ns;
    uint32_t serial;
    uint32_t number; /* Wireshark's; 0 if a read filter dropped the frame */
    uint8_t verb;    /* enum roce_verb */
    bool after_good_icrc;
};

#endif
