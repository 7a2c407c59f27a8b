/* The path of a packet that has a BTH: to its half, and on to the trackers. */
#include "dissector/icrc.h"
#include "fabric/ecn.h"
#include "findings/conformance.h"
#include "pair/reuse.h"
#include "steady.h"
#define MANAGEMENT_QPS 2

/* Diagnosing takes a dozen CRCs, and a sender makes the same mistake every time. */
#define ICRC_DIAGNOSES 16

void step_relate(struct step *step, const struct half *sender, enum roce_relation relation,
                 uint64_t earlier_frame, int64_t latency_ns)
{
    const struct roce_listener *listener = &step->engine->options.listener;

    if (step->verdict) {
        step->verdict->relation = relation;
        step->verdict->related_frame = earlier_frame;
        step->verdict->latency_ns = latency_ns;
    }
    if (listener->link) {
        struct roce_link link = {relation, step->frame, earlier_frame, half_flow(sender),
                                 latency_ns};

        listener->link(listener->context, &link);
    }
}

/* RD's opcodes are also Mellanox DC's, whose QP numbers and PSNs follow other rules. */
static bool is_trackable(const struct step *step)
{
    const struct roce_packet *packet = step->packet;
    uint8_t transport = roce_opcodes[packet->opcode].transport;

    if (packet->flags & ROCE_PACKET_MALFORMED)
        return false;
    if (step->traits & ROCE_OP_CNP)
        return true;
    return transport != ROCE_TRANSPORT_NONE && transport != ROCE_TRANSPORT_RD;
}

static struct path *path_of(const struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;
    struct hosts *hosts =
        half ? half->hosts : hosts_get(step->engine, &packet->source, &packet->destination);

    return hosts ? hosts_observe(step->engine, hosts, packet) : NULL;
}

static void note_bad_icrc(struct step *step, struct path *path)
{
    struct icrc_failures *icrc = &path->icrc;
    enum roce_icrc_mistake mistake = !icrc->mistake && icrc->packets < ICRC_DIAGNOSES
                                         ? roce_icrc_diagnose(step->packet)
                                         : ROCE_ICRC_NO_KNOWN_MISTAKE;

    if (!icrc->packets++ || mistake) {
        icrc->frame = step->frame;
        icrc->time_ns = step->now_ns;
        icrc->seen = step->packet->icrc;
        icrc->expected = roce_icrc_expected(step->packet);
        icrc->mistake = mistake;
    }
    step->damaged = path->good_icrc;
}

static inline void check_crcs(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    struct roce_totals *totals = &step->engine->totals;
    bool good = packet->icrc_status == ROCE_CRC_OK;
    bool bad = packet->icrc_status == ROCE_CRC_BAD;

    totals->icrc_ok += good;
    totals->icrc_unchecked += !good && !bad;
    totals->vcrc_bad += packet->vcrc_status == ROCE_CRC_BAD;
    if (ROCE_LIKELY(!bad && half && half->has_good_icrc >= good))
        return;

    struct path *path = path_of(step, half);

    step->flags |= bad ? ROCE_VERDICT_BAD_ICRC : 0;
    if (path && bad)
        note_bad_icrc(step, path);
    if (path && !is_trackable(step) && (step->traits & ROCE_OP_RESPONSE))
        path->answers_untracked = true;
    if (path && good)
        path->good_icrc = true;
    if (half && good)
        half->has_good_icrc = true;
}

/* Packets that belong to no connection are in the totals all the same. */
static void count_stray(struct step *step)
{
    const struct roce_packet *packet = step->packet;
    struct roce_counters *counters = &step->engine->totals.counters;

    counters->packets++;
    counters->wire_bytes += packet->length;
    counters->icrc_bad += packet->icrc_status == ROCE_CRC_BAD;
    if (ecn_is_marked(packet)) {
        step->flags |= ROCE_VERDICT_CE;
        counters->ecn_ce++;
    }
}

static bool is_management(const struct roce_packet *packet)
{
    return roce_opcodes[packet->opcode].transport == ROCE_TRANSPORT_UD &&
           (packet->dest_qp < MANAGEMENT_QPS ||
            (roce_has_header(packet, ROCE_HEADER_DETH) && packet->source_qp < MANAGEMENT_QPS));
}

struct half *transport_open(struct step *step, const struct half_key *key)
{
    evict_for_room(step->engine);
    pairing_prefetch(step->engine, step->packet);
    return half_create(step->engine, key, &step->packet->frame);
}

static void on_first_packet(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    enum roce_transport transport = roce_opcodes[packet->opcode].transport;
    struct path *path = hosts_observe(step->engine, half->hosts, packet);

    if (!half->ticket)
        half_enrol(step->engine, half, transport);
    half->transport = (uint8_t)transport;
    half->carrier = packet->carrier;
    half->source_port = packet->source_port;
    half->ip_id = packet->ip_id;
    half->id_repeats = !packet->ip_id;
    if (transport == ROCE_TRANSPORT_UD)
        return;
    if (half_has_port(half))
        path_add_port(path, packet->source_port);
    if (!half->peer)
        pairing_enter(step->engine, half);
}

/* ACKs often travel in a class of their own, so they speak for a half only until data does. */
static inline void follow_qos(const struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    bool data = step->traits & (ROCE_OP_REQUEST | ROCE_OP_REPLY);

    if (!data && half->has_data)
        return;
    half->has_data = data;
    half->habit =
        step->engine->capture.packets >= step->engine->dcbx.settled_from ? habit_of(packet) : 0;
    half->qos_flags = packet->flags & (ROCE_PACKET_TAGGED | ROCE_PACKET_HAS_CLASS);
    half->traffic_class = packet->traffic_class;
    half->pcp = packet->pcp;
    half->priority = dcbx_priority(&step->engine->dcbx, packet);
}

static inline void follow_mtu(const struct step *step, struct half *half)
{
    uint32_t size = step->packet->payload_length;

    if (ROCE_LIKELY(half->mtu && !half->mtu_unseen) || (step->traits & ROCE_OP_LAST) ||
        !is_mtu(size) || step->damaged)
        return;
    half->mtu_unseen = false;
    tracker_set_mtu(half, (uint16_t)size);
    if (half->peer) {
        half->peer->mtu_unseen = false;
        tracker_set_mtu(half->peer, (uint16_t)size);
    }
}

static void on_datagram(struct step *step, struct half *half)
{
    struct roce_work *sends = &half->tracker.completed[ROCE_VERB_SEND];

    sends->messages++;
    sends->bytes += step->packet->payload_length;
    if (half->watch)
        storage_request(step, half);
}

static inline void on_request(struct step *step, struct half *half)
{
    if (ROCE_UNLIKELY(!half->peer) && half->tracker.started &&
        psn_distance(half->tracker.next, step->packet->psn) < 0)
        pairing_hurry(step, half);
    tracker_request(step, half);
    if (ROCE_UNLIKELY(!half->peer))
        pairing_follow_request(step->engine, half, step->packet->psn);
}

/* False for a reserved syndrome, which says nothing that can be used. */
static bool count_nak(struct step *step, struct half *half)
{
    struct trouble *trouble = half_trouble(step->engine, half);
    unsigned kind = roce_syndrome_kind(step->packet->syndrome);
    unsigned code = roce_syndrome_code(step->packet->syndrome);

    half->hosts->disturbed_ns = step->now_ns;
    if (kind == ROCE_SYNDROME_RNR) {
        step->flags |= ROCE_VERDICT_NAK_RNR;
        trouble->nak_rnr_sent++;
    } else if (kind == ROCE_SYNDROME_NAK && code == ROCE_NAK_SEQUENCE) {
        step->flags |= ROCE_VERDICT_NAK_SEQUENCE;
        trouble->nak_sequence_sent++;
    } else if (kind == ROCE_SYNDROME_NAK && code <= ROCE_NAK_INVALID_RD_REQUEST) {
        step->flags |= ROCE_VERDICT_NAK_FATAL;
        trouble->nak_fatal_sent++;
    } else {
        return false;
    }
    return true;
}

static inline void on_response(struct step *step, struct half *half)
{
    struct response response = response_of(step->packet);

    /* Without its AETH, an Acknowledge could as well be a NAK. */
    if (ROCE_UNLIKELY(step->packet->flags & ROCE_PACKET_HEADERS_CUT) &&
        !(step->traits & ROCE_OP_REPLY))
        return;
    if (ROCE_UNLIKELY(response_is_nak(&response)) && !count_nak(step, half))
        return;
    if (ROCE_LIKELY(half->peer))
        tracker_response(step, half->peer, &response);
    else
        pairing_response(step, half, &response);
    if (!half->has_responded || psn_distance(half->response_psn, response.psn) > 0)
        half->response_psn = response.psn;
    half->has_responded = true;
}

void transport_track(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;

    half_count_packet(half, packet->length, packet->payload_length, step->now_ns);
    if (ROCE_UNLIKELY(packet->icrc_status == ROCE_CRC_BAD))
        half_trouble(step->engine, half)->icrc_bad++;
    if (ROCE_UNLIKELY(ecn_is_marked(packet)))
        ecn_mark(step, half);
    if (ROCE_UNLIKELY(step->traits & ROCE_OP_CNP)) {
        ecn_notification(step, half);
        return;
    }
    if (ROCE_UNLIKELY(!half->carrier))
        on_first_packet(step, half);
    else
        half_follow_ip_id(half, packet->ip_id);
    if (ROCE_UNLIKELY(half->source_port != packet->source_port) && !half->port_varies)
        half->port_varies = half_path(half)->sprays = true;
    follow_qos(step, half);
    follow_mtu(step, half);

    if (ROCE_UNLIKELY(half->transport == ROCE_TRANSPORT_UD))
        on_datagram(step, half);
    else if (step->traits & ROCE_OP_REQUEST)
        on_request(step, half);
    else
        on_response(step, half);
    if (ROCE_UNLIKELY(step->flags) && half->upper)
        storage_note_trouble(step, half);
    steady_review(half);
    if (half->peer)
        steady_review(half->peer);
}

/* The usual case: the packet takes its half one step further, so it is no copy or newcomer. */
static inline bool is_in_sequence(const struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;

    if (!half || roce_opcodes[packet->opcode].transport != half->transport ||
        (packet->flags & ROCE_PACKET_MALFORMED))
        return false;
    if (step->traits & ROCE_OP_REQUEST)
        return half->tracker.started && psn_on_wire(half->tracker.next) == packet->psn &&
               !half->restarting;

    int32_t ahead = psn_distance(half->response_psn, packet->psn);

    return (step->traits & ROCE_OP_RESPONSE) && half->has_responded && ahead > 0 &&
           ahead < PSN_LEAP && half->source_port == packet->source_port && !half->restarting;
}

/* The damage may be in the QP number or the PSN, and must not conjure up a connection or a gap. */
static bool damage_is_harmless(const struct step *step, const struct half *half)
{
    if (!half || !(step->traits & ROCE_OP_REQUEST) || !half->tracker.started)
        return false;

    int64_t psn = psn_unwrap(half->tracker.next, step->packet->psn);

    return roce_opcodes[step->packet->opcode].transport == half->transport &&
           psn <= half->tracker.next && psn >= half->tracker.finished;
}

/* The half for a packet that is not simply the next of a known one; NULL if it has none. */
static struct half *resolve(struct step *step, struct half *half, const struct half_key *key)
{
    if (is_management(step->packet)) {
        step->engine->totals.management_packets++;
        if (!step->damaged)
            setup_feed(step);
        return NULL;
    }
    if (!is_trackable(step) || (step->damaged && !damage_is_harmless(step, half)))
        return NULL;
    if (half && half->carrier && !(step->traits & ROCE_OP_CNP) &&
        half->transport != ROCE_TRANSPORT_UD)
        half = reuse_check(step, half);
    return half ? half : transport_open(step, key);
}

static void fill_verdict(const struct step *step, const struct half *half)
{
    struct roce_verdict *verdict = step->verdict;

    if (roce_has_header(step->packet, ROCE_HEADER_DETH))
        verdict->source_qp = (int32_t)step->packet->source_qp;
    else if (half && half->peer)
        verdict->source_qp = (int32_t)half->peer->key.qpn;
    if (half)
        verdict->flow = half_flow(half);
    verdict->priority = dcbx_priority(&step->engine->dcbx, step->packet);
}

static inline struct half *feed(struct step *step)
{
    struct roce_engine *engine = step->engine;
    const struct roce_packet *packet = step->packet;
    const struct roce_prepared *prepared = step->prepared;
    struct half_key key = key_of(packet);
    struct half *half = half_find(&engine->halves, &key, prepared->identity);
    bool in_sequence = is_in_sequence(step, half);

    if (ROCE_UNLIKELY(!in_sequence) && duplicates_check(step, half, prepared->fingerprint))
        return half;
    duplicates_remember(&engine->duplicates, prepared, prepared->fingerprint);
    engine->totals.opcodes[packet->opcode]++;
    engine->totals.fecn += (packet->flags & ROCE_PACKET_FECN) != 0;
    check_crcs(step, half);
    if (ROCE_UNLIKELY(!in_sequence || step->damaged))
        half = resolve(step, half, &key);
    if (ROCE_LIKELY(half))
        transport_track(step, half);
    else
        count_stray(step);
    return half;
}

void transport_feed(struct step *step)
{
    struct half *half;

    step->traits = traits_of(step->packet->opcode);
    half = feed(step);
    if (step->verdict)
        fill_verdict(step, half);
}
