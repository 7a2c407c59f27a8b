/* Preparing frames with the full decoder, and choosing between the two. */
#include "dissector/tcp.h"
#include "sorting.h"
#include "store/others.h"

static void see_no_passage(struct passages *passages, size_t index)
{
    size_t at = PASSAGES_KEPT + index;

    passages->lengths[at] = 0;
    passages->times_ns[at] = 0;
    passages->stations[PASSAGE_FROM][at] = passages->stations[PASSAGE_TO][at] = 0;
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

static bool is_unremarkable(uint8_t traffic_class, uint8_t syndrome)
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
        return;
    }
    see_no_passage(sorted->passages, index);
    if (sorted->events)
        sorted->events[index] = (struct roce_packet_event){0};
}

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
    begin(sorted, frames, count);
    sorted->skip_crc = options->skip_crc;
    sorted->decode = *options;
    /* Which frames came here before depends on the threads. */
    forget_stations(sorted);
    /* What a run has checked beyond a bad ICRC is lost, so runs grow only while all goes well. */
    for (size_t i = 0, most = RUN_FRAMES; i < count;) {
        size_t taken = prepare_fast_run(sorted, frames, i, ROCE_MIN(count, i + most)) - i;

        if (!taken)
            decode_and_sort(sorted, options, &frames[i], i);
        i += ROCE_MAX(taken, 1);
        most = ROCE_MIN(4 * taken + 2, RUN_FRAMES);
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
