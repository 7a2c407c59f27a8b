/*
 * sFlow version 5, with its drop notifications.
 *
 *     struct roce_sflow datagram = roce_sflow_open(packet);
 *     for (struct roce_sflow_sample sample; roce_sflow_next(&datagram, &sample);)
 *         ...
 *     if (datagram.fault)
 *         ...
 */
#ifndef ROCE_DISSECTOR_SFLOW_H
#define ROCE_DISSECTOR_SFLOW_H

#include <stddef.h>

#include "dissector/packet.h"

#define ROCE_SFLOW_PORT 6343

enum roce_sflow_fault {
    ROCE_SFLOW_SOUND,
    ROCE_SFLOW_CUT, /* by the capture */
    ROCE_SFLOW_BAD_VERSION,
    ROCE_SFLOW_BAD_HEADER,
    ROCE_SFLOW_BAD_LENGTH, /* its samples run past its end */
    ROCE_SFLOW_BAD_SAMPLE, /* one's records do not fit it; the other samples are read */
    ROCE_SFLOW_FAULT_COUNT,
};

struct roce_sflow_bytes {
    const uint8_t *bytes;
    size_t size;
};

struct roce_sflow {
    bool has_header; /* which the next five are from */
    struct roce_address agent;
    uint32_t sub_agent;
    uint32_t sequence;
    uint32_t uptime_ms;
    uint32_t sample_count;
    enum roce_sflow_fault fault; /* the first so far */

    const struct roce_packet *packet;
    struct roce_sflow_bytes rest;
    uint32_t samples_left;
};

enum roce_sflow_kind {
    ROCE_SFLOW_FLOW,
    ROCE_SFLOW_COUNTERS,
    ROCE_SFLOW_DROP,
    ROCE_SFLOW_OTHER, /* a vendor's, or a later standard's */
};

/* A port's counters. The first two have 64 bits, and the rest 32. */
enum roce_port_counter {
    ROCE_PORT_IN_OCTETS,
    ROCE_PORT_OUT_OCTETS,
    ROCE_PORT_IN_DISCARDS,
    ROCE_PORT_IN_ERRORS,
    ROCE_PORT_OUT_DISCARDS,
    ROCE_PORT_OUT_ERRORS,
    ROCE_PORT_PFC_REQUESTS, /* agents disagree on which of these two is sent, and which received */
    ROCE_PORT_PFC_INDICATIONS,
    ROCE_PORT_PFC_STORMS,
    ROCE_PORT_COUNTER_COUNT,
};

/* Signed values are -1 where the sample has none, and ports are then 0. */
struct roce_sflow_sample {
    enum roce_sflow_kind kind;
    uint32_t format; /* the enterprise, and in the low 12 bits its number for this kind */
    uint32_t sequence;
    uint32_t source; /* the index of the port, or of whatever else took it */
    uint32_t lost;   /* samples that this source could not send, since it started */

    uint32_t rate; /* one packet in so many; 0 in a drop notification, which is no sample */
    uint32_t pool;
    uint32_t input; /* these two are ifIndex values */
    uint32_t output;
    int64_t reason;          /* why the packet was dropped */
    struct roce_frame frame; /* the packet's head, with the datagram's time; no data if absent */
    uint32_t frame_length;   /* as stated, with the bytes that were stripped, such as the FCS */
    uint32_t stripped;
    int64_t queue;
    int64_t queue_bytes;
    int64_t transit_ns;
    struct roce_sflow_bytes trap; /* the switch's own name for the reason; any bytes */

    int64_t speed; /* bits a second */
    int64_t counters[ROCE_PORT_COUNTER_COUNT];
    struct roce_sflow_bytes name; /* any bytes */
};

static inline bool roce_is_sflow(const struct roce_packet *packet)
{
    return packet->kind == ROCE_KIND_OTHER && packet->other == ROCE_OTHER_SFLOW;
}

/* For a packet that roce_is_sflow(). The results point into it. */
struct roce_sflow roce_sflow_open(const struct roce_packet *packet);
bool roce_sflow_next(struct roce_sflow *datagram, struct roce_sflow_sample *sample);

/* Decodes the packet in a sample. False if it has none. */
bool roce_sflow_packet(const struct roce_decode_options *options,
                       const struct roce_sflow_sample *sample, struct roce_packet *packet);

enum roce_drop_class {
    ROCE_DROP_FOR_BUFFER,
    ROCE_DROP_FOR_SIZE,
    ROCE_DROP_OTHERWISE,
};

enum roce_drop_class roce_drop_class_of(uint32_t reason);
const char *roce_drop_reason_text(uint32_t reason);                /* NULL if it has no name here */
const char *roce_sflow_fault_text(enum roce_sflow_fault fault);    /* "cut short by the capture" */
const char *roce_sflow_fault_key(enum roce_sflow_fault fault);     /* "cut" */
const char *roce_port_counter_key(enum roce_port_counter counter); /* "in_octets" */

#endif
