/* The names that outputs give to the engine's enumerations. */
#include "engine/engine.h"

const char *roce_pairing_name(enum roce_pairing pairing)
{
    static const char *const names[] = {
        [ROCE_PAIRED_NOT] = NULL,
        [ROCE_PAIRED_CM] = "cm",
        [ROCE_PAIRED_PSN] = "psn",
        [ROCE_PAIRED_PORT] = "port",
        [ROCE_PAIRED_ELIMINATION] = "elimination",
        [ROCE_PAIRED_TCP] = "tcp",
    };

    return names[pairing];
}

const char *roce_activity_name(enum roce_activity activity)
{
    static const char *const names[ROCE_ACTIVITY_COUNT] = {"sending", "recovering", "rnr", "paused",
                                                           "idle"};

    return names[activity];
}

const char *roce_verdict_flag_name(unsigned bit)
{
    static const char *const names[ROCE_VERDICT_FLAG_COUNT] = {
        "duplicate",    "retransmission",
        "timeout",      "gap",
        "out_of_order", "nak",
        "rnr",          "fatal_nak",
        "ce",           "cnp",
        "bad_icrc",     "malformed",
        "violation",    "repeated_response",
        "during_pause", "new_connection",
        "bad_mpa_crc",  "terminate",
    };

    return names[bit];
}
