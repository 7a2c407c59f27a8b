/* One connection in full, with its recent packets. */
#ifndef ROCE_TUI_FOCUS_H
#define ROCE_TUI_FOCUS_H

#include "model/sample.h"

/* What the plot needs of a packet, so that drawing it decodes nothing. */
struct step {
    int64_t position; /* its relative PSN, or its place in the bytes sent; or ROCE_UNKNOWN */
    uint8_t sender;   /* an index into the connection's ends */
    uint8_t owner;    /* the end whose sequence `position` is in */
    bool is_receipt;  /* it only acknowledges */
};

struct focus {
    roce_flow flow; /* as it was asked for */

    bool found;      /* if not, the rest is empty */
    bool is_evicted; /* since it was taken; the screen sets this */
    struct roce_connection connection;
    struct roce_histogram histograms[2][ROCE_LATENCY_KINDS];

    struct roce_recording *recording;
    struct step *steps; /* one for each frame */
    int64_t first_ns;   /* the earliest and latest of them */
    int64_t last_ns;
    bool has_psns;
    size_t busier_end;  /* whose sequence has more of these packets */
    bool start_is_gone; /* its first packets have left the ring */
    bool is_limited;    /* there may be more in the ring than were taken */
};

/* Takes the newest `limit` packets. NULL if memory is short. */
struct focus *focus_take(struct roce_session *session, const struct sample *sample, roce_flow flow,
                         const struct roce_decode_options *decode, size_t limit);
void focus_free(struct focus *focus);

/* The index of the first packet from this frame number on, or else of the last. */
size_t focus_find_frame(const struct focus *focus, uint64_t number);

#endif
