/* Preparing frames with the fast decoder, in a loop that is compiled for each shape of frame. */
#include "sorting.h"

#define VLAN_MASK 0xFFF
#define PCP_SHIFT 13

ROCE_INLINE uint8_t carrier_of(enum roce_fast_shape shape)
{
    return shape & ROCE_FAST_OVER_IPV6 ? ROCE_CARRIER_ROCEV2_IPV6 : ROCE_CARRIER_ROCEV2_IPV4;
}

ROCE_INLINE uint64_t ends_of_fast(uint64_t seed, const struct roce_fast *fast)
{
    const uint8_t *bytes = roce_fast_addresses(fast);
    const struct roce_address *addresses = (const struct roce_address *)bytes;

    if (fast->shape & ROCE_FAST_OVER_IPV6)
        return hash_ends(seed, addresses, addresses + 1, roce_fast_dest_qp(fast), 0);
    return hash_two(seed, roce_le64(bytes), roce_fast_dest_qp(fast));
}

/* Gives what prepared_of() does, but for the ICRC. `out` has ends_of_fast() for its identity. */
ROCE_INLINE void prepare_fast(const struct sorted_frames *sorted, const struct roce_frame *frame,
                              const struct roce_fast *fast, struct prepared *restrict out)
{
    const uint64_t ends = out->identity;
    const bool tagged = fast->shape & ROCE_FAST_TAGGED;
    const unsigned pcp = tagged                             ? roce_fast_tag(fast) >> PCP_SHIFT
                         : fast->shape & ROCE_FAST_MIRRORED ? roce_fast_mirror_cos(frame)
                                                            : 0;
    const uint64_t detail = roce_fast_detail(fast);

    out->time_ns = frame->time_ns;
    out->frame = frame->number;
    out->interface = frame->interface % ROCE_MAX_INTERFACES;
    out->address = roce_fast_virtual_address(fast);
    out->dma_length = (uint32_t)detail;
    out->rkey = (uint32_t)(detail >> 32);
    out->payload = (uint16_t)fast->payload_length;
    out->length = roce_fast_length(fast);
    out->ip_id = roce_fast_ip_id(fast);
    out->opcode = roce_fast_opcode(fast);
    out->role = sorted->roles[out->opcode];
    out->psn = roce_fast_psn(fast);
    out->traces = 0;
    out->hop_limit = roce_fast_hop_limit(fast);
    out->signature = signature_from(roce_fast_source_port(fast), roce_fast_class(fast), pcp,
                                    tagged || pcp, carrier_of(fast->shape));
    out->fingerprint = fingerprint_of(ends, out, signature_port(out->signature));
    out->identity = with_scope(ends, roce_fast_tag(fast) & VLAN_MASK);
    out->scope = fold_scope(roce_fast_tag(fast) & VLAN_MASK);
}

ROCE_INLINE unsigned shard_of_fast(const struct roce_fast *fast)
{
    const uint8_t *bytes = roce_fast_addresses(fast);

    if (fast->shape & ROCE_FAST_OVER_IPV6)
        return shard_of((const struct roce_address *)bytes, (const struct roce_address *)bytes + 1);
    return shard_of_words(roce_le32(bytes), roce_le32(bytes + 4));
}

static void describe_fast(struct roce_packet_event *event, const struct prepared *packet)
{
    event->psn = packet->psn;
    event->opcode = packet->opcode;
    event->syndrome = packet->role.traits & ROCE_OP_AETH ? (uint8_t)(packet->aeth >> 24) : 0;
    event->kind = ROCE_KIND_TRANSPORT;
    event->malformed = false;
    event->payload_length = packet->payload;
    event->length = packet->length;
}

/* Frames of one shape in a row. Several short passes over them are quicker than one long one. */
struct run {
    const struct roce_frame *frames; /* of the batch */
    size_t first;
    size_t end;
    size_t whole_count;
    uint16_t whole[RUN_FRAMES]; /* the frames whose packets are not cut */
    struct prepared *places[RUN_FRAMES];
};

/* Ends the run before the first frame that has another shape, or shows trouble. */
ROCE_INLINE void check_run(const struct sorted_frames *sorted, struct run *restrict run,
                           enum roce_fast_shape shape)
{
    const struct roce_frame *frames = run->frames;
    size_t whole_count = 0;
    size_t i = run->first;

    for (const size_t end = run->end; i < end && roce_fast_accepts(&frames[i], shape, sorted->rows);
         i++) {
        struct roce_fast fast = roce_decode_fast(&frames[i], shape, sorted->rows);

        if (roce_fast_is_nak(&fast) || (roce_fast_class(&fast) & ECN_MASK) == ECN_CE)
            break;
        /* A capture that cuts packets leaves ACKs whole, at random, so this is no branch. */
        run->whole[whole_count] = (uint16_t)i;
        whole_count += !roce_fast_is_cut(&fast);
    }
    run->end = i;
    run->whole_count = whole_count;
    for (size_t at = 0; at < whole_count && !sorted->skip_crc; at++) {
        struct roce_fast fast = roce_decode_fast(&frames[run->whole[at]], shape, sorted->rows);

        if (roce_fast_expected_icrc(&fast) != roce_fast_icrc(&fast)) {
            run->end = run->whole[at];
            return;
        }
    }
}

/* Ends the run where a shard's array is full, and leaves it to the full decoder to make room. */
ROCE_INLINE void place_run(struct sorted_frames *restrict sorted, struct run *restrict run,
                           enum roce_fast_shape shape)
{
    const struct roce_frame *frames = run->frames;
    struct prepared **place = run->places;
    uint8_t *shards = sorted->shards;

    for (size_t i = run->first, end = run->end; i < end; i++) {
        struct roce_fast fast = roce_decode_fast(&frames[i], shape, sorted->rows);
        unsigned shard = shard_of_fast(&fast);
        struct roce_array *packets = &sorted->packets[shard];

        if (packets->count == packets->capacity) {
            run->end = i;
            return;
        }
        struct prepared *prepared = *place++ = (struct prepared *)packets->items + packets->count++;
        roce_prefetch_for_writing(prepared + 2);
        prepared->identity = ends_of_fast(sorted->seed, &fast);
        shards[i] = (uint8_t)shard;
    }
}

ROCE_INLINE void prepare_run(struct sorted_frames *restrict sorted, const struct run *restrict run,
                             enum roce_fast_shape shape)
{
    const struct roce_frame *frames = run->frames;
    struct prepared *const *place = run->places;
    uint16_t *lengths = sorted->passages->lengths + PASSAGES_KEPT;
    size_t whole = 0;

    for (size_t i = run->first, end = run->end; i < end; i++) {
        struct roce_fast fast = roce_decode_fast(&frames[i], shape, sorted->rows);
        struct prepared *restrict prepared = *place++;

        prepared->index = (uint16_t)i;
        lengths[i] = roce_fast_length(&fast);
        prepare_fast(sorted, &frames[i], &fast, prepared);
    }
    for (; whole < run->whole_count && run->whole[whole] < run->end; whole++) {
        struct roce_fast fast = roce_decode_fast(&frames[run->whole[whole]], shape, sorted->rows);
        struct prepared *prepared = run->places[run->whole[whole] - run->first];

        prepared->icrc = roce_fast_icrc(&fast);
        prepared->flags = sorted->skip_crc ? 0 : PREPARED_GOOD_ICRC;
    }
    sorted->counts->truncated_packets += run->end - run->first - whole;
    for (size_t i = run->first; sorted->events && i < run->end; i++)
        describe_fast(&sorted->events[i], run->places[i - run->first]);
}

ROCE_INLINE void see_run(struct sorted_frames *sorted, const struct run *run,
                         enum roce_fast_shape shape)
{
    const struct roce_frame *frames = run->frames;
    struct passages *passages = sorted->passages;

    for (size_t i = run->first, end = run->end; i < end; i++) {
        const struct roce_frame *frame = &frames[i];
        const uint8_t *ethernet = roce_fast_ethernet(frame, shape);

        if (shape & ROCE_FAST_MIRRORED)
            see_mirror(sorted, frame, i, roce_fast_mirror_session(frame),
                       roce_fast_mirror_sequence(frame));
        passages->times_ns[PASSAGES_KEPT + i] = frame->time_ns;
        see_stations(sorted, passages, i, frame->interface % ROCE_MAX_INTERFACES,
                     roce_fast_mac(ethernet, false), roce_fast_mac(ethernet, true));
    }
}

static void count_run(struct roce_capture_counts *counts, size_t packets,
                      enum roce_fast_shape shape)
{
    counts->rdma_packets += packets;
    counts->carriers[carrier_of(shape)] += packets;
    if (packets && (shape & ROCE_FAST_MIRRORED))
        counts->wrappers |= 1u << ROCE_WRAPPER_ERSPAN2;
    if (packets && (shape & ROCE_FAST_TAGGED))
        counts->wrappers |= 1u << ROCE_WRAPPER_VLAN;
}

/* One function for each combination of the bits of enum roce_fast_shape. */
#define TAKE_RUN_OF(shape)                                                                         \
    static void take_shape_##shape(struct sorted_frames *sorted, struct run *run)                  \
    {                                                                                              \
        check_run(sorted, run, shape);                                                             \
        place_run(sorted, run, shape);                                                             \
        prepare_run(sorted, run, shape);                                                           \
        see_run(sorted, run, shape);                                                               \
    }

TAKE_RUN_OF(0)
TAKE_RUN_OF(1)
TAKE_RUN_OF(2)
TAKE_RUN_OF(3)
TAKE_RUN_OF(4)
TAKE_RUN_OF(5)
TAKE_RUN_OF(6)
TAKE_RUN_OF(7)

size_t prepare_fast_run(struct sorted_frames *sorted, const struct roce_frame *frames, size_t first,
                        size_t end)
{
    static void (*const by_shape[ROCE_FAST_SHAPES])(struct sorted_frames *, struct run *) = {
        take_shape_0, take_shape_1, take_shape_2, take_shape_3,
        take_shape_4, take_shape_5, take_shape_6, take_shape_7};
    const enum roce_fast_shape shape = roce_fast_shape_of(&frames[first]);
    struct run run;

    run.frames = frames;
    run.first = first;
    run.end = end;
    by_shape[shape](sorted, &run);
    count_run(sorted->counts, run.end - first, shape);
    return run.end;
}
