/* What is wrong with a capture's clock, and which figures a capture cannot give. */
#ifndef ROCE_ENGINE_TRUST_H
#define ROCE_ENGINE_TRUST_H

#include "base/frame.h"
#include "engine/facts.h"

/* In the order of the findings of the same names. */
enum roce_clock_fault_kind {
    ROCE_CLOCK_OFFSET, /* between the two directions */
    ROCE_CLOCK_ORDER,  /* the times are right, and the frames are not in their order */
    ROCE_CLOCK_COARSE,
    ROCE_CLOCK_STEP,
    ROCE_CLOCK_STRAY, /* a timestamp far from those on both sides of it */
    ROCE_CLOCK_FAULT_KINDS,
};

/* The tick of a clock that stands still, or whose times mean nothing. */
#define ROCE_ENDLESS_TICK ROCE_TIME_MAX

struct roce_clock_fault {
    uint64_t count; /* 0 if the capture does not have it */
    uint64_t frame; /* this and the rest are of the first; 0 if the fault has no one place */
    int64_t time_ns;
    struct roce_clock_facts facts;
};

struct roce_clock_faults {
    struct roce_clock_fault of[ROCE_CLOCK_FAULT_KINDS];
    int64_t tick_ns; /* 0 if it is fine enough */
};

/* Figures that would be false, and so are unknown. */
enum roce_withheld {
    ROCE_WITHHELD_LATENCY = 1 << 0,
    ROCE_WITHHELD_RATES = 1 << 1,  /* and the capture's duration */
    ROCE_WITHHELD_SHARES = 1 << 2, /* of time: paused, sending and so on */
    ROCE_WITHHELD_TIMEOUTS = 1 << 3,
    ROCE_WITHHELD_SEQUENCE = 1 << 4, /* resent, late and unseen packets */
    ROCE_WITHHELD_NAKS = 1 << 5,
    ROCE_WITHHELD_WORK = 1 << 6, /* completed messages; only samples leave these unknown */
};
#define ROCE_WITHHELD_COUNT 7

#endif
