/* The slow path of a packet that has a BTH: to its half, and on to its transport. */
#include "copies.h"
#include "core/upper_layer.h"
#include "pairing.h"
#include "trail.h"

#define MANAGEMENT_QPS 2

static enum roce_transport transport_of(const struct step *step)
{
    return roce_opcodes[step->packet->opcode].transport;
}

static bool is_trackable(const struct step *step)
{
    return !(step->packet->flags & ROCE_PACKET_MALFORMED) &&
           ((step->traits & ROCE_OP_CNP) || ops_of_transport(transport_of(step)));
}

static void note_bad_icrc(struct step *step, struct path *path)
{
    struct icrc_failures *icrc = &path->icrc;
    enum roce_icrc_mistake mistake = !icrc->mistake && icrc->packets.count < ICRC_DIAGNOSES
                                         ? roce_icrc_diagnose(step->packet)
                                         : ROCE_ICRC_NO_KNOWN_MISTAKE;

    if (!icrc->packets.count++ || mistake)
        *icrc = (struct icrc_failures){{icrc->packets.count, step->frame, step->now_ns},
                                       step->packet->icrc,
                                       roce_icrc_expected(step->packet),
                                       mistake};
    step->flags |= ROCE_VERDICT_BAD_ICRC;
    step->damaged = path->good_icrc;
}

void count_headers(const struct step *step)
{
    const struct roce_packet *packet = step->packet;
    struct roce_totals *totals = &step->shard->totals;

    totals->opcodes[packet->opcode]++;
    totals->fecn += (packet->flags & ROCE_PACKET_FECN) != 0;
    totals->icrc_ok += packet->icrc_status == ROCE_CRC_OK;
    totals->icrc_unchecked +=
        packet->icrc_status != ROCE_CRC_OK && packet->icrc_status != ROCE_CRC_BAD;
    totals->vcrc_bad += packet->vcrc_status == ROCE_CRC_BAD;
}

void check_icrc_of(struct step *step, struct pair *pair, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    bool good = packet->icrc_status == ROCE_CRC_OK;
    bool bad = packet->icrc_status == ROCE_CRC_BAD;

    if (!bad && half && half->has_good_icrc >= good)
        return;
    struct path *path =
        pair_observe(step, pair, path_direction(&packet->source, &packet->destination));
    if (bad)
        note_bad_icrc(step, path);
    path->answers_untracked |= !is_trackable(step) && (step->traits & ROCE_OP_RESPONSE);
    path->good_icrc |= good;
    if (half)
        half->has_good_icrc |= good;
}

/* Packets that belong to no connection are in the totals all the same. */
void count_stray(struct step *step)
{
    const struct roce_packet *packet = step->packet;
    struct roce_counters *counters = &step->shard->totals.counters;

    counters->packets++;
    counters->wire_bytes += packet->length;
    counters->icrc_bad += packet->icrc_status == ROCE_CRC_BAD;
    if (packet_is_marked(packet)) {
        step->flags |= ROCE_VERDICT_CE;
        counters->ecn_ce++;
    }
}

static bool is_management(const struct step *step)
{
    const struct roce_packet *packet = step->packet;

    return transport_of(step) == ROCE_TRANSPORT_UD &&
           (packet->dest_qp < MANAGEMENT_QPS ||
            (roce_has_header(packet, ROCE_HEADER_DETH) && packet->source_qp < MANAGEMENT_QPS));
}

bool is_of_connection(const struct step *step)
{
    return !is_management(step) && is_trackable(step);
}

static void on_first_packet(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    enum roce_transport transport = transport_of(step);
    struct path *path = pair_observe(step, half->pair, half->direction);

    if (!half->numbered && !half->peer)
        half_enrol(step, half, transport);
    if (half->ops != ops_of_transport(transport))
        half_release_work(step->shard, half);
    half->ops = ops_of_transport(transport);
    half->transport = (uint8_t)transport;
    half->carrier = packet->carrier;
    half->source_port = packet->source_port;
    half->ip_id = packet->ip_id;
    half->id_repeats = !packet->ip_id;
    half->has_good_icrc |= packet->icrc_status == ROCE_CRC_OK && path->good_icrc;
    if (half->ops != &rc_ops)
        return;
    if (half_has_port(half))
        path_add_port(path, packet->source_port);
    if (!half->peer)
        pairing_enter(step, half);
}

void follow_headers(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    bool has_data = step->traits & (ROCE_OP_REQUEST | ROCE_OP_REPLY);

    if (!half->carrier)
        on_first_packet(step, half);
    else
        half_follow_ip_id(half, packet->ip_id);
    if (half->source_port != packet->source_port && !half->port_varies)
        half->port_varies = half_path(half)->sprays = true;
    /* ACKs often travel in a class of their own, so they speak for a half only until data does. */
    if (has_data || !half->has_data)
        half_follow_class(step, half, has_data);
}

static void hand_to_transport(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    bool was_requester = rc_is_requester(half);

    if (half->unpaired && (step->traits & ROCE_OP_REQUEST) && rc_is_behind(half, packet->psn))
        pairing_hurry(step, half);
    half->ops->on_packet(step, half);
    if (!was_requester && rc_is_requester(half))
        pairing_note_requester(half, packet->psn);
    if (half->unpaired)
        pairing_on_packet(step, half);
    if (step->flags && half->upper)
        half->upper->ops->on_flags(step, half);
}

void track_packet(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;

    half_count_packet(half, packet->length, packet->payload_length, step->now_ns);
    if (packet->icrc_status == ROCE_CRC_BAD)
        step_cold(step, half)->icrc_bad++;
    if (packet_is_marked(packet))
        ecn_on_mark(step, half);
    if (step->traits & ROCE_OP_CNP) {
        ecn_on_notification(step, half);
        return;
    }
    follow_headers(step, half);
    hand_to_transport(step, half);
}

/* The packet takes its half one step further, so it is no copy or newcomer. */
static bool is_in_sequence(const struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;

    if (!half || transport_of(step) != half->transport || !is_trackable(step) || is_undecided(half))
        return false;
    if (step->traits & ROCE_OP_REQUEST)
        return rc_is_next(half, packet->psn);
    int32_t ahead = psn_distance(half->response_psn, packet->psn);
    return (step->traits & ROCE_OP_RESPONSE) && half->has_responded && ahead > 0 &&
           ahead < PSN_LEAP && half->source_port == packet->source_port;
}

/* The search is slow, and most packets that open a half or are CNPs can do without it. */
static bool may_be_copy(const struct step *step, const struct pair *pair, const struct half *half)
{
    const struct roce_packet *packet = step->packet;
    const struct path *path = &pair->paths[path_direction(&packet->source, &packet->destination)];

    if (pair->has_strays || path->several_scopes || path->scope != packet->scope)
        return true;
    if (!half || !(step->traits & ROCE_OP_CNP))
        return half;
    const struct ecn_loop *loop = &cold_or_none(half)->ecn;

    return loop->cnps_sent.count && step->now_ns - path->last_cnp_ns <= PROVEN_COPY_NS &&
           pair->recent.count - loop->cnp_position <= pair->recent.mask;
}

/* The damage may be in the QP number or the PSN, and must not conjure up a connection or a gap. */
static bool damage_is_harmless(const struct step *step, const struct half *half)
{
    return half && (step->traits & ROCE_OP_REQUEST) && transport_of(step) == half->transport &&
           rc_damage_is_harmless(half, step->packet->psn);
}

static void on_management_packet(struct step *step, struct pair *pair)
{
    step->shard->totals.management_packets++;
    if (!step->damaged && !cm_on_packet(step))
        copies_note_unread(pair);
}

static bool belongs_to_no_half(const struct step *step, const struct half *half)
{
    return !is_of_connection(step) || (step->damaged && !damage_is_harmless(step, half));
}

/* A second look at the ICRC settles what the first left unchecked, and a bad one always counts. */
static void learn_icrc(struct step *step, struct pair *pair, struct half *half,
                       const struct recent *original)
{
    struct roce_totals *totals = &step->shard->totals;
    bool bad = step->prepared->flags & PREPARED_BAD_ICRC;

    if (original->flags & PREPARED_GOOD_ICRC)
        totals->icrc_ok--;
    else
        totals->icrc_unchecked--;
    totals->icrc_ok += !bad;
    *(half ? &step_cold(step, half)->icrc_bad : &totals->counters.icrc_bad) += bad;
    check_icrc_of(step, pair, half);
}

/* A copy may show what its original did not: it was seen later on its way, or was cut less. */
static struct half *on_copy(struct step *step, struct pair *pair, struct half *half,
                            struct recent *original, struct half_key key)
{
    uint8_t news = step->prepared->flags & ~original->flags;
    bool same_scope = original->scope == step->prepared->scope;

    if (!same_scope) {
        key.scope = original->scope;
        half = original->scope & SCOPE_HASHED ? NULL : half_lookup(flows_of(step), &key);
    }
    if ((news & (PREPARED_GOOD_ICRC | PREPARED_BAD_ICRC)) && !(original->flags & PREPARED_BAD_ICRC))
        learn_icrc(step, pair, half, original);
    if ((news & PREPARED_MARKED) && half) {
        ecn_on_mark(step, half);
    } else if (news & PREPARED_MARKED) {
        step->flags |= ROCE_VERDICT_CE;
        step->shard->totals.counters.ecn_ce++;
    }
    original->flags |= news;
    if (!(original->flags & RECENT_UNREAD) || step->damaged ||
        (step->packet->flags & ROCE_PACKET_HEADERS_CUT))
        return half;
    original->flags &= (uint8_t)~RECENT_UNREAD;
    if (is_management(step))
        cm_on_packet(step);
    else if (half && half->carrier && is_trackable(step) && transport_of(step) == half->transport)
        hand_to_transport(step, half);
    return half;
}

struct half *on_transport_packet(struct step *step)
{
    struct flows *flows = flows_of(step);
    struct half_key key = key_of(step->packet);
    struct half *half = half_find(flows, &key, step->prepared->identity);
    struct pair *pair = half ? half->pair : pair_get(flows, &key.source, &key.destination);
    bool in_sequence = is_in_sequence(step, half);
    struct recent *original = !in_sequence && pair && may_be_copy(step, pair, half)
                                  ? copies_check(step, pair, half)
                                  : NULL;

    if (original)
        return on_copy(step, pair, half, original, key);
    count_headers(step);
    if (pair) {
        copies_remember(flows, pair, step->prepared);
        check_icrc_of(step, pair, half);
        if ((step->traits & ROCE_OP_RESPONSE) && !response_is_usable(step->packet))
            copies_note_unread(pair);
        if (is_management(step))
            on_management_packet(step, pair);
    }

    if (!pair || belongs_to_no_half(step, half)) {
        if (half && transport_of(step) == ROCE_TRANSPORT_NONE && !step->damaged)
            rc_note_foreign(step, half);
        if (pair)
            pair->has_strays = true;
        count_stray(step);
        return NULL;
    }
    if (half && (!in_sequence || step->damaged) && reuse_hold_back(step, &half, &key))
        return half;
    if (!half) {
        make_room_for_connection(flows);
        half = half_create(step, &key);
    }
    if (!half) {
        count_stray(step);
        return NULL;
    }
    int64_t previous_ns = half->last_ns;
    track_packet(step, half);
    /* A packet that passes twice could be taken for the other at another point. */
    if (!(step->flags &
          (ROCE_VERDICT_RETRANSMISSION | ROCE_VERDICT_REPEATED_RESPONSE | ROCE_VERDICT_CNP)))
        trail_follow(step, half, previous_ns);
    return half;
}
