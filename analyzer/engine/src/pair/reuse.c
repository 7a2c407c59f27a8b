#include "pair/reuse.h"

#include <stdlib.h>

#include "state.h"

/* A leap ahead is a hole in the capture if this many times the flow's usual rate can bridge it. */
#define BURST_FACTOR    4
#define LONGEST_HOLE_NS SECONDS

/* Bringing a QP up takes several calls into the driver. */
#define QP_SETUP_NS (100 * MICROSECONDS)

/* No requester goes back to its very first PSN from further than this, or after longer. */
#define RESTART_PSNS 1024
#define RESTART_NS   (5 * LONGEST_USUAL_TIMEOUT_NS)

/*
 * A requester that goes back to its first PSN with the same request has either missed all its
 * ACKs, or is a new run of the same program. Only the MSN of the next ACK tells. Until then its
 * packets count as resends, and are kept so that this can be undone.
 */
struct restart {
    unsigned char half[sizeof(struct half)]; /* as bytes: malloc() does not align it */
    struct trouble trouble;
    uint32_t count;
    struct roce_packet packets[];
};

static bool port_changed(const struct half *half, const struct roce_packet *packet)
{
    return half_has_port(half) && half->source_port != packet->source_port;
}

static bool is_leap(const struct step *step, const struct half *requester, uint32_t wire_psn)
{
    const struct tracker *tracker = &requester->tracker;
    int64_t front = ROCE_MAX(tracker->next, tracker->acknowledged);
    int64_t psn = psn_unwrap(front, wire_psn);
    int64_t idle = elapsed(tracker->clock_ns, step->now_ns);

    if (psn < front)
        return ROCE_MIN(tracker->finished, tracker->next) - psn > PSN_LEAP;
    /* A READ of unknown length in PSNs may account for any distance. */
    if (psn - front <= PSN_LEAP || (tracker->awaiting_reply && !requester->mtu))
        return false;

    int64_t ns_per_psn = elapsed(requester->first_ns, tracker->clock_ns) /
                         ROCE_MAX(tracker->next - tracker->first, 1);

    return idle > LONGEST_HOLE_NS || psn - front > BURST_FACTOR * idle / ROCE_MAX(ns_per_psn, 1);
}

static bool has_ended(const struct half *half)
{
    return (setup_of(half) && setup_of(half)->view.disconnected) ||
           half_troubles(half)->recovery.failed;
}

static void drop_restart(struct half *half)
{
    half->restarting = false;
    if (half->trouble) {
        free(half->trouble->restart);
        half->trouble->restart = NULL;
    }
}

static void drop_restarts(struct half *half)
{
    drop_restart(half);
    if (half->peer)
        drop_restart(half->peer);
}

static void keep_packet(struct step *step, struct half *half)
{
    struct restart *restart = half->trouble->restart;
    uint32_t count = restart->count;

    /* The array doubles whenever the count reaches a power of two. */
    if (count && !(count & (count - 1))) {
        restart = count < RESTART_PSNS
                      ? realloc(restart, sizeof *restart + (size_t)2 * count * sizeof *step->packet)
                      : NULL;
    }
    if (!restart) {
        drop_restarts(half);
        return;
    }
    restart->packets[restart->count++] = *step->packet;
    half->trouble->restart = restart;
}

static void suspect_restart(struct step *step, struct half *half)
{
    struct trouble *trouble = half_trouble(step->engine, half);
    struct restart *restart = half->trouble ? malloc(sizeof *restart + sizeof *step->packet) : NULL;

    if (!restart)
        return;
    recovery_conclude(step->engine, half);
    memcpy(restart->half, half, sizeof *half);
    restart->trouble = *trouble;
    restart->count = 0;
    trouble->restart = restart;
    half->restarting = half->peer->restarting = true;
}

/* Takes back what the kept packets did to the old connection, and hands them over. */
static struct restart *undo_restart(struct roce_engine *engine, struct half *half)
{
    struct restart *restart = half->trouble ? half->trouble->restart : NULL;
    struct half before;

    half->restarting = false;
    if (!restart)
        return NULL;
    memcpy(&before, restart->half, sizeof before);
    window_release(&half->tracker.window, &engine->windows);
    half->tracker = before.tracker;
    half->tracker.window = (struct window){0};
    half->packets = before.packets;
    half->wire_bytes = before.wire_bytes;
    half->payload_bytes = before.payload_bytes;
    half->last_ns = before.last_ns;
    *half->trouble = restart->trouble;
    return restart;
}

static void redo_restart(struct roce_engine *engine, struct restart *restart)
{
    struct half *half = NULL;

    for (uint32_t i = 0; restart && i < restart->count; i++) {
        const struct roce_packet *packet = &restart->packets[i];
        struct half_key key = key_of(packet);
        struct roce_prepared prepared;
        struct step past = {.engine = engine,
                            .packet = packet,
                            .prepared = &prepared,
                            .now_ns = packet->frame.time_ns,
                            .frame = packet->frame.number,
                            .traits = traits_of(packet->opcode)};

        engine_prepare(engine, packet, &prepared, 1);
        half = half ? half : half_create(engine, &key, &packet->frame);
        if (half)
            transport_track(&past, half);
    }
    free(restart);
}

static struct half *replace(struct step *step, struct half *half)
{
    struct half_key key = half->key;
    struct restart *own = undo_restart(step->engine, half);
    struct restart *peers = half->peer ? undo_restart(step->engine, half->peer) : NULL;

    step->flags |= ROCE_VERDICT_NEW_CONNECTION;
    half_replace(step->engine, half);
    redo_restart(step->engine, peers);
    redo_restart(step->engine, own);
    return half_lookup(step->engine, &key);
}

static bool request_is_new(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    const struct tracker *tracker = &half->tracker;
    const struct episode *episode = &half_troubles(half)->recovery.episode;
    int64_t idle = elapsed(half->last_ns, step->now_ns);
    bool may_begin = (step->traits & ROCE_OP_FIRST) && idle >= QP_SETUP_NS;

    if (!tracker->started)
        return may_begin && port_changed(half, packet) && has_ended(half);
    if (is_leap(step, half, packet->psn))
        return true;

    int64_t psn = psn_unwrap(tracker->next, packet->psn);
    bool outside = psn < tracker->finished || psn > tracker->next;

    if (!may_begin || psn == tracker->next)
        return false;
    /* Adapters also move a QP to another port to get round a bad path, but then they resend. */
    if (outside && (has_ended(half) || (port_changed(half, packet) && psn <= tracker->first)))
        return true;
    if (psn > tracker->first || (psn < tracker->first && tracker->acknowledged <= tracker->first))
        return false;
    if (psn == tracker->first && tracker->first_signature &&
        request_signature(packet) != tracker->first_signature)
        return true;
    if (half->transport == ROCE_TRANSPORT_UC)
        return psn == tracker->first || idle >= SECONDS;
    if (idle > RESTART_NS || (!tracker->window.count && tracker->acknowledged - psn > RESTART_PSNS))
        return true;

    /* The first PSN seen is the connection's own first only if the MSNs count from there too. */
    bool may_be_start =
        psn < tracker->first || tracker->grammar.msn == tracker->grammar.messages_at_msn;
    if (may_be_start && half->peer && !half_troubles(half)->restart && !tracker->window.count &&
        !(episode->open && episode->suspect.psn == psn))
        suspect_restart(step, half);
    return false;
}

static bool response_is_new(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    struct half *requester = half->peer;
    int64_t idle = elapsed(half->last_ns, step->now_ns);

    if (!requester || !requester->tracker.started) {
        return half->has_responded &&
               abs(psn_distance(half->response_psn, packet->psn)) > PSN_LEAP &&
               (idle > LONGEST_HOLE_NS || port_changed(half, packet));
    }
    if (is_leap(step, requester, packet->psn))
        return true;

    const struct tracker *tracker = &requester->tracker;
    struct response response = response_of(packet);
    bool is_ack = (step->traits & ROCE_OP_AETH) && !(step->traits & ROCE_OP_REPLY);

    if (half_troubles(requester)->restart) {
        if (is_ack && tracker->grammar.has_msn &&
            packet->msn <= requester->trouble->restart->count &&
            psn_distance(tracker->grammar.msn, packet->msn) < 0)
            return true;
        drop_restarts(half);
    }
    return idle >= QP_SETUP_NS && !tracker->window.count &&
           pairing_has_newcomer_for(step->engine, half, &response);
}

struct half *reuse_check(struct step *step, struct half *half)
{
    bool is_request = step->traits & ROCE_OP_REQUEST;

    if (roce_opcodes[step->packet->opcode].transport != half->transport ||
        (is_request ? request_is_new(step, half) : response_is_new(step, half)))
        return replace(step, half);
    if (is_request && half_troubles(half)->restart)
        keep_packet(step, half);
    return half;
}
