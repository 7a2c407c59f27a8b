/* A half's audit from its first packet to its last, and the order in which packets are judged. */
#include "audit.h"

struct audit *audit_of(const struct shard *shard, const struct half *half)
{
    struct audit *const *audits = shard->audits.items;
    size_t slot = half ? half->id & HALF_SLOT_MASK : SIZE_MAX;

    return slot < shard->audits.count ? audits[slot] : NULL;
}

struct audit *audit_make(struct shard *shard, const struct half *half)
{
    size_t slot = half->id & HALF_SLOT_MASK;

    while (slot >= shard->audits.count) {
        if (!shard_check(shard, roce_array_add(&shard->audits, &(void *){NULL}, sizeof(void *))))
            return NULL;
    }
    struct audit **audit = (struct audit **)shard->audits.items + slot;
    if (!*audit)
        *audit = calloc(1, sizeof **audit);
    shard_check(shard, *audit);
    return *audit;
}

static void drop_waiting(struct shard *shard, struct audit *audit)
{
    shard->audit_bytes -= audit->waiting.count * sizeof(struct exhibit);
    free(audit->waiting.items);
    audit->waiting = (struct roce_array){0};
}

void strict_release(struct shard *shard, const struct half *half)
{
    struct audit *audit = audit_of(shard, half);

    if (!audit)
        return;
    ledger_clear(shard, &audit->ledger);
    drop_waiting(shard, audit);
    free(audit);
    ((struct audit **)shard->audits.items)[half->id & HALF_SLOT_MASK] = NULL;
}

void strict_announce(const struct step *step, const struct half *half, uint16_t mtu, bool has_psn,
                     uint32_t starting_psn)
{
    struct audit *audit = audit_make(step->shard, half);

    if (!audit)
        return;
    audit->announced_mtu = mtu;
    if (has_psn && !audit->ledger.has_start) {
        ledger_start(&audit->ledger, starting_psn);
        audit->ledger.is_announced = audit->ledger.is_from_start = audit->ledger.has_msn = true;
    }
}

static bool is_response(const struct exhibit *packet)
{
    return traits_of(packet->opcode) & ROCE_OP_RESPONSE;
}

/* A QP that has sent a fatal NAK is in the error state, and makes no requests either. */
static void check_own_failure(struct step *step, struct half *sender, const struct exhibit *request)
{
    const struct audit *peer = audit_of(step->shard, sender->peer);
    const struct exhibit *nak = peer ? &peer->ledger.fatal.nak : NULL;

    if (nak && nak->frame && elapsed(nak->time_ns, request->time_ns) > CROSSING_NS)
        raise_breach(step, sender, request,
                     (struct breach){ROCE_BREACH_AFTER_NAK_SENT, .other = nak});
}

static void judge(struct step *step, struct half *sender, const struct exhibit *packet)
{
    struct half *requester = is_response(packet) ? sender->peer : sender;
    struct audit *audit = audit_of(step->shard, requester);

    if (!audit)
        return;
    struct inquiry inquiry = {step, &audit->ledger, requester};
    if (is_response(packet)) {
        follow_response(&inquiry, packet);
    } else {
        check_own_failure(step, sender, packet);
        follow_request(&inquiry, packet);
    }
}

static const struct exhibit *waiting_at(const struct audit *audit, size_t index)
{
    return audit && index < audit->waiting.count
               ? (const struct exhibit *)audit->waiting.items + index
               : NULL;
}

/* Judges what the half and its peer have kept waiting, in the order of the frames. */
static void catch_up(struct step *step, struct half *half)
{
    struct half *halves[2] = {half, half->peer};
    struct audit *audits[2] = {audit_of(step->shard, half), audit_of(step->shard, half->peer)};
    size_t done[2] = {0, 0};

    for (;;) {
        const struct exhibit *next[2] = {waiting_at(audits[0], done[0]),
                                         waiting_at(audits[1], done[1])};
        unsigned end = !next[0] || (next[1] && next[1]->frame < next[0]->frame);

        if (!next[end])
            break;
        judge(step, halves[end], next[end]);
        done[end]++;
    }
    for (unsigned end = 0; end < 2; end++) {
        if (done[end])
            drop_waiting(step->shard, audits[end]);
    }
}

/* Responses have gone unjudged, so the connection is taken up as if the capture began here. */
static void start_afresh(struct shard *shard, struct audit *audit)
{
    shard->over_limit[ROCE_LIMIT_STRICT] += audit->waiting.count;
    drop_waiting(shard, audit);
    ledger_clear(shard, &audit->ledger);
    audit->first_response.frame = 0;
    audit->overflowed = false;
}

/* Returns whether the connection's packets can be judged. */
static bool join(struct step *step, struct half *half, struct audit *audit)
{
    struct audit *peer = half->peer ? audit_make(step->shard, half->peer) : NULL;

    if (audit->is_blind || (half->peer && (!peer || peer->is_blind)))
        return false;
    if (peer && (audit->overflowed || peer->overflowed)) {
        start_afresh(step->shard, audit);
        start_afresh(step->shard, peer);
    }
    return true;
}

static void keep_waiting(struct step *step, struct half *half, struct audit *audit,
                         const struct exhibit *packet)
{
    struct shard *shard = step->shard;
    size_t most = shard->audit_bytes < SHARD_AUDIT_BYTES ? WAITING_PACKETS : LEDGER_ENTRIES_ASSURED;

    if (!audit->overflowed && audit->waiting.count < most &&
        shard_check(shard, roce_array_add(&audit->waiting, packet, sizeof *packet))) {
        shard->audit_bytes += sizeof *packet;
        return;
    }
    audit->overflowed = true;
    shard->over_limit[ROCE_LIMIT_STRICT] += audit->waiting.count + 1;
    catch_up(step, half);
    judge(step, half, packet);
}

static void follow(struct step *step, struct half *half, struct audit *audit,
                   const struct exhibit *packet)
{
    audit->is_blind |= (step->packet->flags & ROCE_PACKET_HEADERS_CUT) != 0;
    if (!join(step, half, audit))
        return;
    if (is_response(packet) && !audit->first_response.frame && !(packet->flags & EXHIBIT_FLAWED))
        audit->first_response = *packet;
    if (!half->peer && half_is_reliable(half)) {
        keep_waiting(step, half, audit, packet);
        return;
    }
    catch_up(step, half);
    judge(step, half, packet);
}

static struct exhibit exhibit_of(const struct step *step)
{
    const struct roce_packet *packet = step->packet;
    bool asks = (packet->flags & ROCE_PACKET_ACK_REQUEST) || (step->traits & ROCE_OP_NEEDS_REPLY);
    bool charged = step->flags & ROCE_VERDICT_VIOLATION;

    return (struct exhibit){
        .time_ns = step->now_ns,
        .frame = step->frame,
        .address = packet->virtual_address,
        .rkey = packet->rkey,
        .length = packet->dma_length,
        .psn = packet->psn,
        .msn = packet->msn,
        .payload = (uint16_t)packet->payload_length,
        .opcode = packet->opcode,
        .syndrome = packet->syndrome,
        .flags = (asks ? EXHIBIT_ASKS : 0) | (charged ? EXHIBIT_CHARGED : 0) |
                 (charged && (step->traits & ROCE_OP_REQUEST) ? EXHIBIT_FLAWED : 0) |
                 (step->damaged || packet->fault ? EXHIBIT_FLAWED | EXHIBIT_DAMAGED : 0),
    };
}

static bool has_psn_space(const struct half *half)
{
    return half_is_reliable(half) || half->transport == ROCE_TRANSPORT_UC;
}

void strict_on_packet(struct step *step, struct half *half, bool is_held)
{
    struct audit *audit = half ? audit_make(step->shard, half) : NULL;
    struct exhibit packet = exhibit_of(step);

    if (step->packet->frame.data)
        check_headers(step, half, &packet);
    if (audit && !is_held && has_psn_space(half) && !(step->traits & ROCE_OP_CNP))
        follow(step, half, audit, &packet);
}

void strict_on_wreck(struct step *step, const struct roce_packet *packet)
{
    step->packet = packet;
    struct exhibit exhibit = exhibit_of(step);
    check_headers(step, NULL, &exhibit);
}

static bool has_failed(const struct shard *shard, const struct half *half)
{
    const struct audit *audit = audit_of(shard, half);

    return audit && audit->ledger.fatal.nak.frame;
}

static bool has_open_requests(const struct shard *shard, const struct half *half)
{
    const struct audit *audit = audit_of(shard, half);

    return audit && half_is_reliable(half) && (audit->ledger.open || audit->waiting.count);
}

/* It takes time to set a QP up again, and nobody does so in the midst of a transfer. */
bool strict_allows_restart(struct step *step, struct half *half, int64_t idle_ns)
{
    const struct half *requester = step->traits & ROCE_OP_REQUEST ? half : half->peer;
    bool is_disconnected = half_setup(half) && half_setup(half)->view.disconnected;
    bool is_at_rest = has_failed(step->shard, half) || has_failed(step->shard, half->peer) ||
                      !half->peer || !has_open_requests(step->shard, requester);

    if (is_disconnected || idle_ns > RESTART_NS || (idle_ns >= QP_SETUP_NS && is_at_rest))
        return true;
    if (roce_opcodes[step->packet->opcode].transport == half->transport)
        return false;

    /* No tracker can follow two transports at once. */
    struct exhibit packet = exhibit_of(step);
    raise_breach(step, half, &packet,
                 (struct breach){ROCE_BREACH_TRANSPORT_CHANGED, .due = half->transport});
    return true;
}

static void conclude_end(struct step *step, struct half *half)
{
    struct audit *audit = audit_of(step->shard, half);
    const struct audit *peer = audit_of(step->shard, half->peer);
    bool was_asked = half->peer ? peer && peer->ledger.has_start
                                : half_return_path(half)->unpaired_requesters > 0;

    if (audit->first_response.frame && !was_asked)
        raise_breach(step, half, &audit->first_response,
                     (struct breach){.what = ROCE_BREACH_STRAY_RESPONSE});
    /* Its answers may be among those of a half that could not be paired. */
    if (half->peer || !half_is_reliable(half) || !half_return_path(half)->unpaired_responders)
        check_debts(&(struct inquiry){step, &audit->ledger, half});
    else
        step->shard->over_limit[ROCE_LIMIT_STRICT] += audit->overflowed ? 0 : half->packets;
}

void strict_conclude(struct step *step, struct half *half)
{
    struct audit *audit = has_psn_space(half) ? audit_make(step->shard, half) : NULL;

    if (!audit || !join(step, half, audit))
        return;
    catch_up(step, half);
    conclude_end(step, half);
    if (half->peer)
        conclude_end(step, half->peer);
}
