/* A packet's place in its own flow. That shows the order of packets without a clock. */
#ifndef CLOCK_MARK_H
#define CLOCK_MARK_H

#include "dissector/packet.h"

enum mark_role {
    MARK_OTHER,
    MARK_REQUEST, /* or a TCP segment with data */
    MARK_ANSWER,  /* the first that its PSN can get, if it is no NAK */
    MARK_NAK,
    MARK_CM_REQ,
    MARK_CM_REP,
    MARK_CM_RTU,
};

struct mark {
    uint64_t hosts; /* a hash of both addresses, the same in both directions */
    uint64_t flow;  /* a hash of all that shares a sequence of positions */
    int64_t time_ns;
    uint32_t position; /* a PSN, in the upper bits so that it wraps as TCP's numbers do */
    uint32_t subject;  /* what an answer has in common with what it answers */
    uint16_t ip_id;
    uint16_t interface;
    uint8_t direction;
    uint8_t role;
    bool is_tcp;
    bool opens; /* a message, so it may come after any silence */
};

/* False for a frame that is neither RDMA nor TCP. */
bool mark_frame(const struct roce_decode_options *options, const struct roce_frame *frame,
                struct mark *mark);

/* Of two marks of one flow. */
bool mark_is_past(const struct mark *mark, const struct mark *earlier);
bool mark_is_next(const struct mark *mark, const struct mark *earlier);

#endif
