/*
 * One direction of an iWARP connection. Segments pass through three stages: sequence.c puts them
 * in order, framing.c cuts the bytes into FPDUs, and messages.c counts what those complete. Only
 * segments that wait behind a hole are copied.
 */
#ifndef IWARP_STREAM_H
#define IWARP_STREAM_H

#include "core/occurrence.h"
#include "dissector/iwarp.h"
#include "held.h"

/* Lets a resent segment be shown as its original was. */
struct recent_segment {
    uint32_t sequence;
    uint32_t length;
    struct roce_framing framing;
    uint64_t frame;
    int64_t time_ns;
};

/* From a first resend until all that was in flight then is acknowledged. */
struct resends {
    uint64_t segments;
    uint64_t bytes;
    uint64_t unseen; /* segments whose first copy did not pass here */
    uint64_t original_frame;
    uint64_t frame;
    int64_t start_ns;
    int64_t last_ns;
    uint32_t until;
};

struct order {
    uint32_t first;
    uint32_t end;     /* of the FIN */
    uint32_t next;    /* all before this has gone on to framing */
    uint32_t highest; /* the end of the furthest segment */
    uint32_t acknowledged;
    uint16_t highest_id; /* that segment's IPv4 ID */
    bool started;
    bool has_ack;
    bool has_end;
    bool asked_again;  /* the receiver has acknowledged up to the hole since it opened */
    int64_t passed_ns; /* when an ACK first went beyond `next` */
    uint64_t passed_frame;
    int64_t recovered_ns; /* of the last resend */
    struct held held;
    uint32_t recent_count;
    struct resends resends;
    struct recent_segment recent[STREAM_RECENT];
};

enum framer_state {
    FRAMER_SEARCHING,
    FRAMER_SETUP,
    FRAMER_FRAMED,
    FRAMER_REFUSED,
};

/* An FPDU being read, or what may turn out to be one. */
struct reading {
    struct roce_fpdu_reader reader;
    uint32_t sequence;
    bool opens_segment;
    int64_t time_ns;
    uint64_t frame; /* 0 before its first byte */
};

struct framer {
    uint8_t state;
    bool has_markers;
    bool has_crc;
    bool settled; /* those two are known, not just not seen so far */
    bool has_origin;
    bool was_framed;
    bool trusted;       /* the last FPDU's length was right, as far as can be told */
    uint32_t origin;    /* a sequence number at which a marker is, or would be */
    uint32_t confirmed; /* bytes in FPDUs since the last search */
    uint32_t skipped;   /* bytes since the framing was lost */
    struct reading reading;
    uint32_t candidate_count;
    struct reading *candidates;
    struct roce_framing shown; /* of the chunk that is passing */
    uint32_t shown_sequence;
};

/* A READ or atomic request that awaits its response. */
struct request {
    uint64_t frame;
    int64_t time_ns;
    uint64_t sink_offset;
    uint32_t key; /* the sink STag, or an atomic's request ID */
    uint32_t source_stag;
    uint64_t source_offset;
    uint32_t size;
    uint8_t verb;
};

/* A Write or Read Response, whose FPDUs do not say how long it is. */
struct transfer {
    bool open;
    uint32_t stag;
    uint64_t next_offset;
    uint64_t bytes;
};

struct messages {
    struct transfer write;
    struct transfer response;
    struct request *requests; /* a ring, oldest first */
    uint32_t first_request;
    uint32_t request_count;
    uint32_t request_capacity;
    bool signals_ready; /* its first message, if empty, is the set-up's and no application's */
    bool skips_response;
};

struct stream {
    struct work work;
    struct order order;
    struct framer framer;
    struct messages messages;

    bool has_setup;
    bool closed;
    struct roce_mpa_setup setup; /* that this end sent */
    uint32_t setup_sequence;
    uint64_t setup_frame;
    uint64_t ce_marks;

    struct sighting missing;    /* bytes that never passed here */
    struct sighting unfollowed; /* bytes that did, in FPDUs whose headers are not known */
};

static inline struct stream *stream_of(const struct half *half)
{
    return (struct stream *)half->work;
}

static inline uint16_t source_port_of(const struct half *half)
{
    return (uint16_t)half->source_qpn;
}

/* sequence.c. Here and below, `step` is that of any packet, or of none if it has no `packet`. */
void order_start(struct order *order, uint32_t sequence);
void order_finish(struct order *order, uint32_t sequence);
bool order_is_passed(const struct order *order); /* by an ACK for bytes that it lacks */
void order_segment(struct step *step, struct half *half, const struct chunk *chunk);
void order_acknowledge(struct step *step, struct half *half, uint32_t sequence, bool with_data);
void order_advance(struct step *step, struct half *half);
void order_conclude(struct step *step, struct half *half);

/* How to show a segment that is not the next in order. */
struct roce_framing order_recall(const struct stream *stream, const struct roce_packet *packet,
                                 uint32_t sequence);

/* framing.c. Chunks come in order, and the result is how to show this one. */
struct roce_framing framer_feed(struct step *step, struct half *half, struct chunk chunk);

/* For a segment that is out of order, which framer_feed() will see later or has seen before. */
struct roce_framing framer_guess(const struct stream *stream, const struct roce_packet *packet,
                                 uint32_t sequence);

/* Takes markers and a CRC from a segment of a stream whose set-up was not seen. */
void framer_learn(struct framer *framer, const struct roce_packet *packet, uint32_t sequence);
void framer_begin(struct framer *framer, uint32_t sequence);
void framer_lose(struct framer *framer);
void framer_open(const struct framer *framer, struct reading *reading, const struct chunk *chunk,
                 bool sums);
uint32_t reading_feed(struct reading *reading, const struct chunk *chunk);

/* handshake.c. Returns how many of the bytes belong to the set-up frame. */
uint32_t handshake_feed(struct step *step, struct half *half, const struct chunk *chunk);

/* search.c. Returns how many bytes it used; the framer's reading is whole if it found an FPDU. */
uint32_t search_feed(struct step *step, struct framer *framer, const struct chunk *chunk,
                     bool opens_segment);

/* messages.c. `chunk` is the one in which the FPDU ends. */
void messages_feed(struct step *step, struct half *half, const struct roce_fpdu *fpdu,
                   const struct chunk *chunk, bool damaged);
void messages_release(struct shard *shard, struct messages *messages);

/* findings.c */
void stream_on_snapshot(struct step *step, struct half *half);
void raise_resends(const struct step *step, struct half *half);
void raise_refusal(const struct step *step, struct half *half, const struct chunk *chunk);
void raise_bad_crc(const struct step *step, struct half *half, const struct chunk *chunk);
void raise_framing(const struct step *step, struct half *half, enum roce_mpa_fault fault);
void raise_terminate(const struct step *step, struct half *half, const struct roce_fpdu *fpdu,
                     const struct chunk *chunk);

#endif
