/* The part of the analysis that needs no state: decoding frames and sorting them by shard. */
#ifndef FLOW_PREPARE_H
#define FLOW_PREPARE_H

#include "base/array.h"
#include "core/prepared.h"
#include "dissector/fast.h"
#include "flow/flows.h"
#include "link/links.h"

#define NO_SHARD        UINT8_MAX
#define STATIONS_CACHED 2048

enum note_kind {
    NOTE_STATION,
    NOTE_MIRROR_RUN,
    NOTE_PAUSE,
    NOTE_LLDP,
    NOTE_SFLOW,
    NOTE_OTHER,
    NOTE_WRECK, /* on a RoCE port or EtherType, and too short for what it claims to be */
};

/* Something that the link stage has to know. */
struct link_note {
    enum note_kind kind;
    uint32_t index; /* of the frame */
    union {
        uint64_t mac;
        struct mirror_run run;
        uint32_t decoded;
        struct {
            uint8_t other;
            uint16_t other_number;
        };
    };
};

/* Frames that are ready for the later stages. */
struct sorted_frames {
    struct roce_array packets[ROCE_SHARDS]; /* struct prepared */
    struct roce_array decoded;              /* struct roce_packet, where the fast decoder gave up */
    struct roce_array notes;                /* struct link_note */
    uint8_t *shards;                        /* by frame; the caller's */
    uint16_t *decoded_at;                   /* likewise */
    struct passages *passages;              /* the caller's */
    struct roce_packet_event *events;       /* by frame; the caller's, or NULL */
    struct roce_capture_counts *counts;     /* the caller's; added to */
    bool out_of_memory;
    bool has_sflow;

    size_t open_run; /* the note of the last frame's mirror run, plus one */
    /* A note is made only once for each MAC address and interface, as far as these remember. */
    uint32_t station_count;
    uint64_t stations[STATIONS_CACHED];

    uint64_t seed;
    bool skip_crc;
    struct roce_decode_options decode;        /* of the last batch, for the packets inside sFlow */
    struct roce_fast_row rows[UINT8_MAX + 1]; /* these two are by opcode */
    struct role roles[UINT8_MAX + 1];
};

/* `sorted` is zeroed. */
void sorted_frames_init(struct sorted_frames *sorted, uint64_t seed);

/* Both replace what `sorted` held. This one takes a frame that is decoded already. */
void prepare_packet(struct sorted_frames *sorted, const struct roce_packet *packet);
void prepare_frames(struct sorted_frames *sorted, const struct roce_decode_options *options,
                    const struct roce_frame *frames, size_t count);

struct prepared prepared_of(uint64_t seed, const struct roce_packet *packet);

void sorted_frames_destroy(struct sorted_frames *sorted);

#endif
