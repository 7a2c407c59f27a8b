#include "flow/prepare.h"

#include "dissector/fast.h"
#include "dissector/tcp.h"
#include "key.h"
#include "store/others.h"

#define ALWAYS_INLINE ROCE_FAST_INLINE
#define VLAN_MASK     0xFFF
#define PCP_SHIFT     13

/* Counts that change with nearly every frame, apart so that they can stay in registers. */
struct running_counts {
    int64_t first_ns;
    int64_t last_ns;
    uint64_t bytes;
    uint32_t wrappers;
};

/* The place for one more item; NULL if memory is short. */
ALWAYS_INLINE void *append(struct sorted_frames *sorted, struct roce_array *array, size_t size)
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

ALWAYS_INLINE size_t station_place(uint64_t station)
{
    return (station * HASH_GOLDEN >> 32) / (UINT32_MAX / STATIONS_CACHED + 1);
}

__attribute__((noinline)) static void note_station(struct sorted_frames *sorted, size_t index,
                                                   uint64_t station, uint64_t mac)
{
    size_t at = station_place(station);

    if (sorted->station_count == STATIONS_CACHED / 2)
        forget_stations(sorted);
    for (; sorted->stations[at]; at = (at + 1) % STATIONS_CACHED) {
        if (sorted->stations[at] == station)
            return;
    }
    sorted->stations[at] = station;
    sorted->station_count++;
    add_note(sorted, (struct link_note){NOTE_STATION, (uint32_t)index, .mac = mac});
}

ALWAYS_INLINE void see_station(struct sorted_frames *sorted, size_t index, uint16_t interface,
                               uint64_t mac)
{
    uint64_t station = (interface + UINT64_C(1)) << 48 | mac;

    if (ROCE_UNLIKELY(sorted->stations[station_place(station)] != station))
        note_station(sorted, index, station, mac);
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

/* Of what a mirror leaves alone. The ICRC, which stands for the payload, is compared apart. */
ALWAYS_INLINE uint64_t fingerprint_of(uint64_t ends, uint32_t psn, uint8_t opcode, uint32_t aeth,
                                      uint32_t lengths, uint16_t port, uint16_t ip_id)
{
    return hash_two(ends, (uint64_t)aeth << 32 | (uint32_t)opcode << 24 | psn,
                    (uint64_t)lengths << 32 | (uint32_t)port << 16 | ip_id);
}

static uint64_t fingerprint_of_packet(const struct roce_packet *packet, uint64_t ends)
{
    if (packet->kind == ROCE_KIND_TCP) {
        struct roce_tcp tcp = roce_tcp_of(packet);

        return hash_two(ends, (uint64_t)tcp.sequence << 32 | tcp.acknowledged,
                        (uint64_t)packet->payload_length << 16 | packet->ip_id);
    }
    return fingerprint_of(
        ends, packet->psn, packet->opcode, (uint32_t)packet->syndrome << 24 | packet->msn,
        packet->payload_length + packet->dma_length, packet->source_port, packet->ip_id);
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

ALWAYS_INLINE bool is_unremarkable(uint8_t traffic_class, uint8_t syndrome)
{
    return (traffic_class & ECN_MASK) != ECN_CE &&
           roce_syndrome_kind(syndrome) == ROCE_SYNDROME_ACK;
}

static struct prepared prepared_of(uint64_t seed, const struct roce_packet *packet)
{
    struct half_key key = key_of(packet);
    uint64_t ends =
        hash_ends(seed, words_of(&key.source), words_of(&key.destination), key.qpn, key.source_qpn);

    return (struct prepared){
        .identity = with_scope(ends, packet->scope),
        .fingerprint = fingerprint_of_packet(packet, ends),
        .time_ns = packet->frame.time_ns,
        .frame = packet->frame.number,
        .address = packet->virtual_address,
        .rkey = packet->rkey | packet->msn, /* no packet has both */
        .dma_length = packet->dma_length,
        .signature = is_sound(packet) && is_unremarkable(packet->traffic_class, packet->syndrome)
                         ? signature_from(packet->source_port, packet->traffic_class, packet->pcp,
                                          packet->flags & ROCE_PACKET_TAGGED, packet->carrier)
                         : 0,
        .psn = packet->psn,
        .icrc = packet->icrc,
        .payload = (uint16_t)packet->payload_length,
        .length = (uint16_t)packet->length,
        .ip_id = packet->ip_id,
        .scope = fold_scope(packet->scope),
        .interface = packet->frame.interface % ROCE_MAX_INTERFACES,
        .opcode = packet->opcode,
        .hop_limit = packet->hop_limit,
        .flags = PREPARED_DECODED | (packet->icrc_status == ROCE_CRC_OK ? PREPARED_GOOD_ICRC : 0) |
                 (roce_has_header(packet, ROCE_HEADER_RETH) ? PREPARED_HAS_RETH : 0),
    };
}

static void sort_into_shard(struct sorted_frames *sorted, uint64_t seed,
                            const struct roce_packet *packet, size_t index)
{
    unsigned shard = shard_of(words_of(&packet->source), words_of(&packet->destination));
    struct prepared *prepared = append(sorted, &sorted->packets[shard], sizeof *prepared);

    if (!prepared)
        return;
    *prepared = prepared_of(seed, packet);
    prepared->index = (uint16_t)index;
    prepared->decoded = (uint16_t)(sorted->decoded.count - 1);
    sorted->shards[index] = (uint8_t)shard;
    if (packet->kind == ROCE_KIND_TCP && !roce_tcp_may_open_iwarp(packet))
        return;
    see_station(sorted, index, prepared->interface, roce_source_mac(packet));
    see_station(sorted, index, prepared->interface, roce_dest_mac(packet));
}

static void count_decoded(struct roce_capture_counts *counts, const struct roce_packet *packet)
{
    counts->wrappers |= packet->wrappers;
    counts->malformed_packets += (packet->flags & ROCE_PACKET_MALFORMED) != 0;
    if (packet->kind == ROCE_KIND_TRANSPORT)
        roce_capture_count_rdma(counts, packet->carrier, packet->flags & ROCE_PACKET_CUT);
    else if (packet->kind != ROCE_KIND_PAUSE && packet->kind != ROCE_KIND_TCP)
        counts->others[packet->other]++;
}

/* Their numbers are counted in the order of the frames, so that batches make no difference. */
static void sort_other(struct sorted_frames *sorted, const struct roce_packet *packet, size_t index)
{
    if (others_have_number(packet))
        add_note(sorted, (struct link_note){NOTE_OTHER, (uint32_t)index, .other = packet->other,
                                            .other_number = packet->other_number});
    sorted->decoded.count--;
}

/* `packet` is the last of the decoded ones, and stays there only if a later stage needs it. */
static void sort_decoded(struct sorted_frames *sorted, uint64_t seed,
                         const struct roce_frame *frame, const struct roce_packet *packet,
                         size_t index)
{
    struct roce_packet_event *event = sorted->events ? &sorted->events[index] : NULL;

    count_decoded(sorted->counts, packet);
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
        sort_into_shard(sorted, seed, packet, index);
    else if (packet->kind == ROCE_KIND_OTHER)
        sort_other(sorted, packet, index);
    else
        add_note(sorted, (struct link_note){
                             packet->kind == ROCE_KIND_PAUSE ? NOTE_PAUSE : NOTE_LLDP,
                             (uint32_t)index, .decoded = (uint32_t)sorted->decoded.count - 1});
}

__attribute__((noinline)) static void decode_and_sort(struct sorted_frames *sorted, uint64_t seed,
                                                      const struct roce_decode_options *options,
                                                      const struct roce_frame *frame, size_t index)
{
    struct roce_packet *packet = append(sorted, &sorted->decoded, sizeof *packet);

    sorted->shards[index] = NO_SHARD;
    if (packet) {
        roce_decode(options, frame, packet);
        sort_decoded(sorted, seed, frame, packet, index);
    } else if (sorted->events) {
        sorted->events[index] = (struct roce_packet_event){0};
    }
}

/* Gives what prepared_of() does. */
ALWAYS_INLINE void prepare_fast(uint64_t seed, const struct roce_frame *frame, size_t index,
                                const struct roce_fast *fast, struct prepared *out)
{
    uint64_t ends = hash_ends(seed, (struct address_words){fast->source[0], fast->source[1]},
                              (struct address_words){fast->destination[0], fast->destination[1]},
                              fast->dest_qp, 0);

    out->identity = with_scope(ends, fast->tag & VLAN_MASK);
    out->fingerprint =
        fingerprint_of(ends, fast->psn, fast->opcode, fast->aeth,
                       fast->payload_length + fast->dma_length, fast->source_port, fast->ip_id);
    out->time_ns = frame->time_ns;
    out->frame = frame->number;
    out->address = fast->virtual_address;
    out->rkey = fast->rkey | (fast->aeth & PSN_MASK);
    out->dma_length = fast->dma_length;
    out->signature = signature_from(fast->source_port, fast->traffic_class, fast->tag >> PCP_SHIFT,
                                    fast->wrappers >> ROCE_WRAPPER_VLAN & 1, fast->carrier);
    out->psn = fast->psn;
    out->icrc = fast->icrc;
    out->payload = (uint16_t)fast->payload_length;
    out->length = (uint16_t)fast->length;
    out->ip_id = fast->ip_id;
    out->scope = fold_scope(fast->tag & VLAN_MASK);
    out->interface = frame->interface % ROCE_MAX_INTERFACES;
    out->index = (uint16_t)index;
    out->opcode = fast->opcode;
    out->hop_limit = fast->hop_limit;
    out->flags = (fast->icrc_status == ROCE_CRC_OK ? PREPARED_GOOD_ICRC : 0) |
                 (traits_of(fast->opcode) & ROCE_OP_RETH ? PREPARED_HAS_RETH : 0);
}

ALWAYS_INLINE bool sort_fast(struct sorted_frames *sorted, uint64_t seed,
                             const struct roce_frame *frame, size_t index,
                             const struct roce_fast *fast)
{
    unsigned shard = shard_of((struct address_words){fast->source[0], fast->source[1]},
                              (struct address_words){fast->destination[0], fast->destination[1]});
    struct prepared *prepared;

    if (!is_unremarkable(fast->traffic_class, (uint8_t)(fast->aeth >> 24)) ||
        fast->length > UINT16_MAX ||
        !(prepared = append(sorted, &sorted->packets[shard], sizeof *prepared)))
        return false;
    prepare_fast(seed, frame, index, fast, prepared);
    sorted->shards[index] = (uint8_t)shard;
    roce_capture_count_rdma(sorted->counts, fast->carrier, fast->icrc_status == ROCE_CRC_CUT);
    if (sorted->events)
        sorted->events[index] = (struct roce_packet_event){.psn = fast->psn,
                                                           .opcode = fast->opcode,
                                                           .syndrome = (uint8_t)(fast->aeth >> 24),
                                                           .kind = ROCE_KIND_TRANSPORT,
                                                           .payload_length = fast->payload_length,
                                                           .length = fast->length};
    if (fast->wrappers & 1u << ROCE_WRAPPER_ERSPAN2)
        see_mirror(sorted, frame, index, fast->mirror_session, fast->mirror_sequence);
    see_station(sorted, index, prepared->interface, fast->source_mac);
    see_station(sorted, index, prepared->interface, fast->dest_mac);
    return true;
}

static void clear(struct sorted_frames *sorted)
{
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        sorted->packets[shard].count = 0;
    sorted->decoded.count = sorted->notes.count = sorted->open_run = 0;
}

ALWAYS_INLINE void count_frame(struct running_counts *running, const struct roce_frame *frame)
{
    /* Unsigned, so that any time is also below ROCE_UNKNOWN. */
    running->first_ns = (int64_t)ROCE_MIN((uint64_t)running->first_ns, (uint64_t)frame->time_ns);
    running->last_ns = ROCE_MAX(running->last_ns, frame->time_ns);
    running->bytes += frame->wire_length;
}

static void add_counts(struct roce_capture_counts *counts, struct running_counts running,
                       size_t frames)
{
    counts->first_ns = running.first_ns;
    counts->last_ns = running.last_ns;
    counts->bytes += running.bytes;
    counts->wrappers |= running.wrappers;
    counts->packets += frames;
}

void prepare_packet(struct sorted_frames *sorted, uint64_t seed, const struct roce_packet *packet)
{
    struct running_counts running = {sorted->counts->first_ns, sorted->counts->last_ns, 0, 0};

    clear(sorted);
    count_frame(&running, &packet->frame);
    add_counts(sorted->counts, running, 1);
    sorted->shards[0] = NO_SHARD;
    if (roce_array_add(&sorted->decoded, packet, sizeof *packet))
        sort_decoded(sorted, seed, &packet->frame, packet, 0);
    else
        sorted->out_of_memory = true;
}

void prepare_frames(struct sorted_frames *sorted, uint64_t seed,
                    const struct roce_decode_options *options, const struct roce_frame *frames,
                    size_t count)
{
    struct running_counts running = {sorted->counts->first_ns, sorted->counts->last_ns, 0, 0};
    const bool skip_crc = options->skip_crc;

    clear(sorted);
    /* Which frames came here before depends on the threads. */
    forget_stations(sorted);
    for (size_t i = 0; i < count; i++) {
        struct roce_fast fast;

        count_frame(&running, &frames[i]);
        if (roce_decode_fast(&frames[i], skip_crc, &fast) &&
            sort_fast(sorted, seed, &frames[i], i, &fast))
            running.wrappers |= fast.wrappers;
        else
            decode_and_sort(sorted, seed, options, &frames[i], i);
    }
    add_counts(sorted->counts, running, count);
}

void sorted_frames_destroy(struct sorted_frames *sorted)
{
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        free(sorted->packets[shard].items);
    free(sorted->decoded.items);
    free(sorted->notes.items);
}
