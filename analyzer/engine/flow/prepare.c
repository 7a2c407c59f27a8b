#include "flow/prepare.h"

#include "dissector/tcp.h"
#include "key.h"
#include "store/others.h"

#define VLAN_MASK 0xFFF
#define PCP_SHIFT 13

/* So few that their headers are still in the nearest cache for a second look. */
#define RUN_FRAMES 64

/* The place for one more item; NULL if memory is short. */
ROCE_INLINE void *append(struct sorted_frames *sorted, struct roce_array *array, size_t size)
{
    if (ROCE_UNLIKELY(array->count == array->capacity) && !roce_array_grow(array, size)) {
        sorted->out_of_memory = true;
        return NULL;
    }
    return (char *)array->items + array->count++ * size;
}

static void add_note(struct sorted_frames *sorted, struct link_note note)
{
    struct link_note *place = append(sorted, &sorted->notes, sizeof note);

    if (place)
        *place = note;
}

static void forget_stations(struct sorted_frames *sorted)
{
    memset(sorted->stations, 0, sizeof sorted->stations);
    sorted->station_count = 0;
}

ROCE_NOINLINE static void note_station(struct sorted_frames *sorted, size_t index, uint64_t station,
                                       size_t at)
{
    if (sorted->station_count == STATIONS_CACHED / 2)
        forget_stations(sorted);
    for (; sorted->stations[at]; at = (at + 1) % STATIONS_CACHED) {
        if (sorted->stations[at] == station)
            return;
    }
    sorted->stations[at] = station;
    sorted->station_count++;
    add_note(sorted, (struct link_note){NOTE_STATION, (uint32_t)index, .mac = station >> 16});
}

/* Returns a hash of it. */
ROCE_INLINE uint16_t see_station(struct sorted_frames *sorted, size_t index, uint16_t interface,
                                 uint64_t mac)
{
    uint64_t station = mac << 16 | (interface + 1u);
    uint64_t hash = station * HASH_GOLDEN >> 48;
    size_t place = hash / ((UINT16_MAX + 1) / STATIONS_CACHED);

    if (ROCE_UNLIKELY(sorted->stations[place] != station))
        note_station(sorted, index, station, place);
    return (uint16_t)hash;
}

ROCE_INLINE void see_stations(struct sorted_frames *sorted, struct passages *passages, size_t index,
                              uint16_t interface, uint64_t source_mac, uint64_t dest_mac)
{
    size_t at = PASSAGES_KEPT + index;

    passages->stations[PASSAGE_FROM][at] = see_station(sorted, index, interface, source_mac);
    passages->stations[PASSAGE_TO][at] = see_station(sorted, index, interface, dest_mac);
}

static void see_no_passage(struct passages *passages, size_t index)
{
    size_t at = PASSAGES_KEPT + index;

    passages->lengths[at] = 0;
    passages->times_ns[at] = 0;
    passages->stations[PASSAGE_FROM][at] = passages->stations[PASSAGE_TO][at] = 0;
}

static void see_mirror(struct sorted_frames *sorted, const struct roce_frame *frame, size_t index,
                       uint32_t session, uint32_t sequence)
{
    struct link_note *open =
        sorted->open_run ? (struct link_note *)sorted->notes.items + sorted->open_run - 1 : NULL;

    if (open && open->run.session == session && open->index + open->run.frames == index &&
        open->run.sequence + open->run.frames == sequence &&
        frame[-1].number + 1 == frame->number) {
        open->run.frames++;
        return;
    }
    add_note(sorted,
             (struct link_note){NOTE_MIRROR_RUN, (uint32_t)index, .run = {session, sequence, 1}});
    sorted->open_run = sorted->out_of_memory ? 0 : sorted->notes.count;
}

/* Hashes the fields that a mirror does not rewrite. The ICRC is compared by itself. */
ROCE_INLINE uint64_t fingerprint_of(uint64_t ends, const struct prepared *packet, uint16_t port)
{
    uint64_t place = (uint64_t)packet->ip_id << 32 | packet->psn << 8 | packet->opcode;
    uint64_t headers = ends + place + ((uint32_t)port << 16 | packet->payload) * HASH_OTHER;
    uint64_t detail = ((uint64_t)packet->rkey << 32 | packet->dma_length) * HASH_GOLDEN;

    return headers << 16 | detail >> 48 | 1;
}

static uint64_t fingerprint_of_packet(const struct roce_packet *packet,
                                      const struct prepared *prepared, uint64_t ends)
{
    if (packet->kind == ROCE_KIND_TCP) {
        struct roce_tcp tcp = roce_tcp_of(packet);

        return hash_two(ends, (uint64_t)tcp.sequence << 32 | tcp.acknowledged,
                        (uint64_t)packet->payload_length << 16 | packet->ip_id);
    }
    uint64_t fingerprint = fingerprint_of(ends, prepared, packet->source_port);
    return packet->flags & ROCE_PACKET_HEADERS_CUT ? fingerprint & ~FINGERPRINT_DETAIL
                                                   : fingerprint;
}

/* Whether all that the slow path would make of the packet is in its prepared form. */
static bool is_sound(const struct roce_packet *packet)
{
    return packet->kind == ROCE_KIND_TRANSPORT &&
           roce_is_everyday_rc(&roce_opcodes[packet->opcode]) &&
           !(packet->flags &
             (ROCE_PACKET_MALFORMED | ROCE_PACKET_HEADERS_CUT | ROCE_PACKET_FECN)) &&
           packet->icrc_status != ROCE_CRC_BAD && packet->vcrc_status != ROCE_CRC_BAD &&
           (packet->payload_length + packet->pad) % 4 == 0 && packet->length <= UINT16_MAX;
}

ROCE_INLINE bool is_unremarkable(uint8_t traffic_class, uint8_t syndrome)
{
    return (traffic_class & ECN_MASK) != ECN_CE &&
           roce_syndrome_kind(syndrome) == ROCE_SYNDROME_ACK;
}

static uint8_t flags_of(const struct roce_packet *packet)
{
    bool reth_cut =
        (traits_of(packet->opcode) & ROCE_OP_RETH) && !roce_has_header(packet, ROCE_HEADER_RETH);

    return PREPARED_DECODED | (packet->icrc_status == ROCE_CRC_OK ? PREPARED_GOOD_ICRC : 0) |
           (packet->icrc_status == ROCE_CRC_BAD ? PREPARED_BAD_ICRC : 0) |
           (packet_is_marked(packet) ? PREPARED_MARKED : 0) | (reth_cut ? PREPARED_RETH_CUT : 0);
}

struct prepared prepared_of(uint64_t seed, const struct roce_packet *packet)
{
    struct half_key key = key_of(packet);
    uint64_t ends = hash_ends(seed, &key.source, &key.destination, key.qpn, key.source_qpn);

    struct prepared prepared = {
        .identity = with_scope(ends, packet->scope),
        .time_ns = packet->frame.time_ns,
        .frame = packet->frame.number,
        .address = packet->virtual_address,
        .rkey = packet->rkey | (uint32_t)packet->syndrome << 24 | packet->msn, /* never both */
        .dma_length = packet->dma_length,
        .signature = is_sound(packet) && is_unremarkable(packet->traffic_class, packet->syndrome)
                         ? signature_from(packet->source_port, packet->traffic_class, packet->pcp,
                                          packet->flags & ROCE_PACKET_TAGGED, packet->carrier)
                         : 0,
        .psn =
            packet->kind == ROCE_KIND_TCP ? roce_tcp_of(packet).sequence & PSN_MASK : packet->psn,
        .icrc = packet->icrc,
        .payload = (uint16_t)packet->payload_length,
        .length = (uint16_t)packet->length,
        .ip_id = packet->ip_id,
        .scope = fold_scope(packet->scope),
        .interface = packet->frame.interface % ROCE_MAX_INTERFACES,
        .opcode = packet->opcode,
        .hop_limit = packet->hop_limit,
        .flags = flags_of(packet),
        .role = role_of(packet->opcode),
    };

    prepared.fingerprint = fingerprint_of_packet(packet, &prepared, ends);
    return prepared;
}

static void sort_into_shard(struct sorted_frames *sorted, const struct roce_packet *packet,
                            size_t index)
{
    unsigned shard = shard_of(&packet->source, &packet->destination);
    struct prepared *prepared = append(sorted, &sorted->packets[shard], sizeof *prepared);

    if (!prepared)
        return;
    *prepared = prepared_of(sorted->seed, packet);
    prepared->index = (uint16_t)index;
    sorted->decoded_at[index] = (uint16_t)(sorted->decoded.count - 1);
    sorted->shards[index] = (uint8_t)shard;
    if (packet->kind == ROCE_KIND_TCP && !roce_tcp_may_open_iwarp(packet))
        return;
    sorted->passages->lengths[PASSAGES_KEPT + index] = prepared->length;
    sorted->passages->times_ns[PASSAGES_KEPT + index] = prepared->time_ns;
    see_stations(sorted, sorted->passages, index, prepared->interface, roce_source_mac(packet),
                 roce_dest_mac(packet));
}

static void count_cut(struct roce_cut_facts *cut, const struct roce_packet *packet)
{
    if (packet->flags & ROCE_PACKET_HEADERS_CUT)
        ++*(packet_may_be_nak(packet) ? &cut->syndrome : &cut->rest);
    else if (packet->kind == ROCE_KIND_OTHER && packet->other == ROCE_OTHER_UNREADABLE)
        cut->bth += packet->carrier || packet->frame.captured_length < LEAST_UDP_END;
}

static void count_decoded(struct roce_capture_counts *counts, const struct roce_packet *packet)
{
    if (packet->flags & ROCE_PACKET_CUT)
        count_cut(&counts->cut, packet);
    counts->wrappers |= packet->wrappers;
    counts->malformed_packets += (packet->flags & ROCE_PACKET_MALFORMED) != 0;
    if (packet->kind == ROCE_KIND_TRANSPORT)
        roce_capture_count_rdma(counts, packet->carrier, packet->flags & ROCE_PACKET_CUT);
    else if (packet->kind != ROCE_KIND_PAUSE && packet->kind != ROCE_KIND_TCP)
        counts->others[packet->other]++;
}

/* The link stage counts EtherTypes and ports in frame order, so that batches change nothing. */
static void sort_other(struct sorted_frames *sorted, const struct roce_packet *packet, size_t index)
{
    if (others_have_number(packet))
        add_note(sorted, (struct link_note){NOTE_OTHER, (uint32_t)index, .other = packet->other,
                                            .other_number = packet->other_number});
    if (packet->carrier && (packet->fault || packet->other == ROCE_OTHER_TRIMMED))
        add_note(sorted, (struct link_note){NOTE_WRECK, (uint32_t)index,
                                            .decoded = (uint32_t)sorted->decoded.count - 1});
    else
        sorted->decoded.count--;
}

static void sort_sflow(struct sorted_frames *sorted, size_t index)
{
    sorted->has_sflow = true;
    add_note(sorted, (struct link_note){NOTE_SFLOW, (uint32_t)index,
                                        .decoded = (uint32_t)sorted->decoded.count - 1});
}

/* `packet` is the last of the decoded ones, and stays there only if a later stage needs it. */
static void sort_decoded(struct sorted_frames *sorted, const struct roce_frame *frame,
                         const struct roce_packet *packet, size_t index)
{
    struct roce_packet_event *event = sorted->events ? &sorted->events[index] : NULL;

    count_decoded(sorted->counts, packet);
    see_no_passage(sorted->passages, index);
    if (event)
        *event = (struct roce_packet_event){.psn = packet->psn,
                                            .opcode = packet->opcode,
                                            .syndrome = packet->syndrome,
                                            .kind = packet->kind,
                                            .malformed = packet->flags & ROCE_PACKET_MALFORMED,
                                            .payload_length = packet->payload_length,
                                            .length = packet->length};
    if (packet->flags & ROCE_PACKET_MIRROR_SEQUENCE)
        see_mirror(sorted, frame, index, packet->mirror_session, packet->mirror_sequence);
    if (packet->kind == ROCE_KIND_TRANSPORT || packet->kind == ROCE_KIND_TCP)
        sort_into_shard(sorted, packet, index);
    else if (roce_is_sflow(packet))
        sort_sflow(sorted, index);
    else if (packet->kind == ROCE_KIND_OTHER)
        sort_other(sorted, packet, index);
    else
        add_note(sorted, (struct link_note){
                             packet->kind == ROCE_KIND_PAUSE ? NOTE_PAUSE : NOTE_LLDP,
                             (uint32_t)index, .decoded = (uint32_t)sorted->decoded.count - 1});
}

static void decode_and_sort(struct sorted_frames *sorted, const struct roce_decode_options *options,
                            const struct roce_frame *frame, size_t index)
{
    struct roce_packet *packet = append(sorted, &sorted->decoded, sizeof *packet);

    sorted->shards[index] = NO_SHARD;
    if (packet) {
        roce_decode(options, frame, packet);
        sort_decoded(sorted, frame, packet, index);
    } else if (sorted->events) {
        sorted->events[index] = (struct roce_packet_event){0};
    }
}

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

/* Frames of one shape in a row. Each pass over them is short enough to overlap with the next
 * frame's. */
struct run {
    const struct roce_frame *frames; /* of the batch */
    size_t first;
    size_t end;
    size_t whole_count;
    uint16_t whole[RUN_FRAMES]; /* the frames whose packets are not cut */
    struct prepared *places[RUN_FRAMES];
};

/* Ends the run before the first frame that has another shape, or shows trouble. */
ROCE_INLINE void check_run(const struct sorted_frames *sorted, struct run *run,
                           enum roce_fast_shape shape)
{
    const struct roce_frame *frames = run->frames;
    size_t whole_count = 0;
    size_t i = run->first;

    for (; i < run->end && roce_fast_accepts(&frames[i], shape, sorted->rows); i++) {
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

/* What the link stage needs of frames that the fast decoder has taken. */
ROCE_INLINE void see_run(struct sorted_frames *sorted, const struct roce_frame *frames,
                         size_t first, size_t end, enum roce_fast_shape shape)
{
    struct passages *passages = sorted->passages;

    for (size_t i = first; i < end; i++) {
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

/* Takes frames from `first` on for as long as they have the shape, and returns where it stopped. */
ROCE_INLINE size_t sort_run(struct sorted_frames *sorted, const struct roce_frame *frames,
                            size_t first, size_t count, enum roce_fast_shape shape)
{
    struct run run;

    run.frames = frames;
    run.first = first;
    run.end = ROCE_MIN(count, first + RUN_FRAMES);
    check_run(sorted, &run, shape);
    place_run(sorted, &run, shape);
    prepare_run(sorted, &run, shape);

    const size_t i = run.end;
    see_run(sorted, frames, first, i, shape);
    sorted->counts->rdma_packets += i - first;
    sorted->counts->carriers[carrier_of(shape)] += i - first;
    if (i > first && (shape & ROCE_FAST_MIRRORED))
        sorted->counts->wrappers |= 1u << ROCE_WRAPPER_ERSPAN2;
    if (i > first && (shape & ROCE_FAST_TAGGED))
        sorted->counts->wrappers |= 1u << ROCE_WRAPPER_VLAN;
    return i;
}

#define SORT_RUN_OF(shape)                                                                         \
    static size_t sort_shape_##shape(struct sorted_frames *sorted,                                 \
                                     const struct roce_frame *frames, size_t first, size_t count)  \
    {                                                                                              \
        return sort_run(sorted, frames, first, count, shape);                                      \
    }

SORT_RUN_OF(0)
SORT_RUN_OF(1)
SORT_RUN_OF(2)
SORT_RUN_OF(3)
SORT_RUN_OF(4)
SORT_RUN_OF(5)
SORT_RUN_OF(6)
SORT_RUN_OF(7)

static void begin(struct sorted_frames *sorted, const struct roce_frame *frames, size_t count)
{
    struct roce_capture_counts *counts = sorted->counts;
    int64_t first_ns = ROCE_TIME_MAX;
    int64_t last_ns = 0;
    uint64_t bytes = 0;

    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        sorted->packets[shard].count = 0;
    sorted->decoded.count = sorted->notes.count = sorted->open_run = 0;
    sorted->has_sflow = false;
    for (size_t i = 0; i < count; i++) {
        first_ns = ROCE_MIN(first_ns, frames[i].time_ns);
        last_ns = ROCE_MAX(last_ns, frames[i].time_ns);
        bytes += frames[i].wire_length;
    }
    *counts = (struct roce_capture_counts){
        .packets = count, .bytes = bytes, .first_ns = first_ns, .last_ns = last_ns};
}

void prepare_packet(struct sorted_frames *sorted, const struct roce_packet *packet)
{
    begin(sorted, &packet->frame, 1);
    sorted->shards[0] = NO_SHARD;
    if (roce_array_add(&sorted->decoded, packet, sizeof *packet))
        sort_decoded(sorted, &packet->frame, packet, 0);
    else
        sorted->out_of_memory = true;
}

void prepare_frames(struct sorted_frames *sorted, const struct roce_decode_options *options,
                    const struct roce_frame *frames, size_t count)
{
    static size_t (*const by_shape[ROCE_FAST_SHAPES])(struct sorted_frames *,
                                                      const struct roce_frame *, size_t, size_t) = {
        sort_shape_0, sort_shape_1, sort_shape_2, sort_shape_3,
        sort_shape_4, sort_shape_5, sort_shape_6, sort_shape_7};

    begin(sorted, frames, count);
    sorted->skip_crc = options->skip_crc;
    sorted->decode = *options;
    /* Which frames came here before depends on the threads. */
    forget_stations(sorted);
    for (size_t i = 0; i < count;) {
        size_t stop = by_shape[roce_fast_shape_of(&frames[i])](sorted, frames, i, count);

        if (stop == i)
            decode_and_sort(sorted, options, &frames[stop++], i);
        i = stop;
    }
}

void sorted_frames_init(struct sorted_frames *sorted, uint64_t seed)
{
    sorted->seed = seed;
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++) {
        sorted->rows[opcode] = roce_fast_row_of(&roce_opcodes[opcode]);
        sorted->roles[opcode] = role_of((uint8_t)opcode);
    }
}

void sorted_frames_destroy(struct sorted_frames *sorted)
{
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        free(sorted->packets[shard].items);
    free(sorted->decoded.items);
    free(sorted->notes.items);
}
