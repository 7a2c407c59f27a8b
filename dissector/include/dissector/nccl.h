/*
 * NCCL's and RCCL's clear-to-send: a WRITE Only by which a receiver offers buffers to the sender.
 * Nothing marks it as such, so one packet is only a candidate, and the engine has the last word.
 */
#ifndef ROCE_DISSECTOR_NCCL_H
#define ROCE_DISSECTOR_NCCL_H

#include "dissector/upper.h"

#define ROCE_NCCL_ELEMENTS_MAX 8
#define ROCE_NCCL_STEPS        8 /* of a channel's buffer, and so the most offers that are open */
#define ROCE_NCCL_NO_RANK      (-1)

/* Each is named after the first version that has it. */
enum roce_nccl_layout {
    ROCE_NCCL_NONE,
    ROCE_NCCL_CUT, /* the capture has too little of it to tell */
    ROCE_NCCL_2_20,
    ROCE_NCCL_2_24,
    ROCE_NCCL_2_30,
    ROCE_NCCL_2_12,
    ROCE_NCCL_2_9,
    ROCE_NCCL_2_7,
    ROCE_NCCL_PACKED, /* RCCL's, for AMD's own adapter */
    ROCE_NCCL_LAYOUT_COUNT,
};

/* The versions that have it, such as "2.20-2.23"; NULL for the first two. */
const char *roce_nccl_layout_name(enum roce_nccl_layout layout);

/* One buffer. What the layout or the capture lacks is 0. */
struct roce_nccl_element {
    uint64_t address;
    uint64_t room; /* the bytes that may come, which are often far fewer */
    uint64_t index;
    uint32_t keys[2]; /* for the first two ports of a merged adapter */
    int32_t rank;     /* of the sender; or ROCE_NCCL_NO_RANK */
};

struct roce_nccl_offer {
    enum roce_nccl_layout layout;
    uint32_t count;   /* of elements, if the layout is known */
    uint32_t decoded; /* those of them whose address and key are in the capture */
    bool is_certain;  /* so much of it was checked that other data would hardly pass */
    struct roce_nccl_element elements[ROCE_NCCL_ELEMENTS_MAX];
};

static inline bool roce_nccl_has_offer_size(uint32_t length)
{
    return length == 24 || (length && length % 32 == 0 &&
                            length <= (length % 64 ? 32U : 64U) * ROCE_NCCL_ELEMENTS_MAX);
}

/* False if the payload of this WRITE Only cannot be one. */
bool roce_nccl_offer_decode(const struct roce_message *payload, struct roce_nccl_offer *offer);

/* False unless the packet has ROCE_PACKET_CLEAR_TO_SEND, and can be one. */
bool roce_nccl_offer_of(const struct roce_packet *packet, struct roce_nccl_offer *offer);

enum roce_nccl_part {
    ROCE_NCCL_ADDRESS,
    ROCE_NCCL_ROOM,
    ROCE_NCCL_KEY,
    ROCE_NCCL_SECOND_KEY,
    ROCE_NCCL_RANK,
    ROCE_NCCL_INDEX,
};

/* Within an element. A size of 0 is for a part that the layout lacks. */
struct roce_nccl_place {
    uint8_t at;
    uint8_t size;
};

struct roce_nccl_place roce_nccl_place_of(enum roce_nccl_layout layout, enum roce_nccl_part part);

/*
 * Offers go to the slots of a circular queue. Returns how many slots lie from one address to the
 * other, which is negative when the queue starts over; or 0 if they are not of one queue.
 */
int roce_nccl_slots_between(uint32_t length, uint64_t from, uint64_t to);

#endif
