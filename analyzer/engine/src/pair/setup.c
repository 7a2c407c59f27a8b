#include <stdlib.h>

#include "dissector/cm.h"
#include "findings/rules.h"
#include "state.h"
#include "store/hash.h"

#define TIMEOUT_UNIT_NS INT64_C(4096)

static uint32_t *bucket_of(struct roce_engine *engine, const struct roce_address *client,
                           uint32_t id)
{
    uint64_t hash = XXH3_64bits_withSeed(client, sizeof *client, engine->options.hash_seed);

    return &engine->attempts.buckets[hash_add(hash, id) % ATTEMPTS_KEPT];
}

/* The newest attempt with the client's `id`. One in the packet's own VLAN or VNI comes first. */
static struct attempt *find_attempt(const struct step *step, bool from_client, uint32_t id)
{
    const struct roce_packet *packet = step->packet;
    const struct roce_address *client = from_client ? &packet->source : &packet->destination;
    const struct roce_address *server = from_client ? &packet->destination : &packet->source;
    struct attempts *attempts = &step->engine->attempts;
    struct attempt *elsewhere = NULL;

    for (uint32_t at = *bucket_of(step->engine, client, id);
         at && attempts->count - at < ATTEMPTS_KEPT;) {
        struct attempt *attempt = &attempts->ring[(at - 1) % ATTEMPTS_KEPT];

        if (attempt->id == id && roce_address_equal(&attempt->client, client) &&
            roce_address_equal(&attempt->server, server)) {
            if (attempt->scope == packet->scope)
                return attempt;
            elsewhere = elsewhere || from_client ? elsewhere : attempt;
        }
        at = attempt->previous;
    }
    return elsewhere;
}

static struct setup setup_from(const struct step *step, const struct roce_cm *cm)
{
    struct setup setup = {
        .view = {.seen = true,
                 .retry_count = ROCE_UNKNOWN,
                 .port = cm->has_port ? cm->port : ROCE_UNKNOWN,
                 .ack_timeout_ns = ROCE_UNKNOWN,
                 .request_frame = step->frame},
        .rnr_retry_counts = {ROCE_UNKNOWN, ROCE_UNKNOWN},
        .service = roce_service_of(cm),
    };

    if (cm->has_parameters) {
        setup.view.retry_count = (int8_t)cm->retry_count;
        setup.rnr_retry_counts[1] = (int8_t)cm->rnr_retry_count;
    }
    if (cm->has_ack_timeout)
        setup.view.ack_timeout_ns = cm->ack_timeout ? TIMEOUT_UNIT_NS << cm->ack_timeout : 0;
    return setup;
}

static void set_flow(const struct step *step, const struct attempt *attempt, bool from_client)
{
    const struct half *half = attempt ? half_of_flow(&step->engine->halves, attempt->flow) : NULL;

    if (step->verdict && half)
        step->verdict->flow = half_flow(from_client ? half : half->peer);
}

static void on_request(struct step *step, const struct roce_cm *cm)
{
    struct attempts *attempts = &step->engine->attempts;
    struct attempt *attempt = find_attempt(step, true, cm->local_id);

    if (attempt && !attempt->rejected && attempt->qpn == cm->qpn &&
        attempt->starting_psn == cm->starting_psn) {
        attempt->requests++;
        judge_cm_retry(step, attempt, cm);
        attempt->time_ns = step->now_ns;
        set_flow(step, attempt, true);
        return;
    }

    uint32_t *bucket = bucket_of(step->engine, &step->packet->source, cm->local_id);
    struct attempt *oldest = &attempts->ring[attempts->count % ATTEMPTS_KEPT];

    step->engine->capture.over_limit[ROCE_LIMIT_CM] +=
        oldest->requests && !oldest->replied && !oldest->rejected;
    *oldest = (struct attempt){
        .client = step->packet->source,
        .server = step->packet->destination,
        .id = cm->local_id,
        .previous = *bucket,
        .qpn = cm->qpn,
        .starting_psn = cm->starting_psn,
        .has_psn = cm->has_psn,
        .requests = 1,
        .mtu = cm->path_mtu,
        .transport = (uint8_t)(cm->transport ? cm->transport : ROCE_TRANSPORT_RC),
        .scope = step->packet->scope,
        .time_ns = step->now_ns,
        .setup = setup_from(step, cm),
    };
    *bucket = ++attempts->count;
}

/* A half that appeared since the request is this connection's: its data overtook the reply. */
static struct half *claim_half(struct step *step, const struct attempt *attempt,
                               const struct half_key *key)
{
    struct half *half = half_lookup(step->engine, key);

    if (half && (half->peer || half->first_frame < attempt->setup.view.request_frame)) {
        step->flags |= ROCE_VERDICT_NEW_CONNECTION;
        half_replace(step->engine, half);
        half = NULL;
    }
    if (!half)
        half = half_create(step->engine, key, &step->packet->frame);
    if (half && !half->ticket)
        half_enrol(step->engine, half, attempt->transport);
    return half;
}

static void announce(struct half *half, uint16_t mtu, bool has_psn, uint32_t starting_psn)
{
    tracker_infer_mtu(half, mtu);
    if (has_psn && !half->tracker.started) {
        half->tracker.hint = HINT_STARTING_PSN;
        half->tracker.next = starting_psn;
    }
}

static void connect_halves(struct step *step, struct attempt *attempt, const struct roce_cm *reply)
{
    struct half_key out = {attempt->client, attempt->server, attempt->scope, reply->qpn, 0};
    struct half_key back = {attempt->server, attempt->client, step->packet->scope, attempt->qpn, 0};

    if (memcmp(&out, &back, sizeof out) == 0)
        return;
    evict_for_room(step->engine);

    struct half *client = claim_half(step, attempt, &out);
    struct half *server = claim_half(step, attempt, &back);

    if (!client || !server || client->replaced || client->peer)
        return;
    client->setup = malloc(sizeof *client->setup);
    if (engine_check(step->engine, client->setup)) {
        *client->setup = attempt->setup;
        client->setup->carrier = step->packet->carrier;
        if (reply->has_parameters)
            client->setup->rnr_retry_counts[0] = (int8_t)reply->rnr_retry_count;
    }
    announce(client, attempt->mtu, reply->has_psn, reply->starting_psn);
    announce(server, attempt->mtu, attempt->has_psn, attempt->starting_psn);
    pairing_connect(step->engine, NULL, client, server, ROCE_PAIRED_CM);
    storage_announce(step->engine, client, attempt->setup.service);
    attempt->flow = half_flow(client);
}

static void on_reply(struct step *step, const struct roce_cm *cm)
{
    struct attempt *attempt = find_attempt(step, false, cm->remote_id);

    if (!attempt || attempt->rejected)
        return;
    if (attempt->replied && attempt->reply_id == cm->local_id) {
        /* A repeated request draws a repeated reply, and has been counted. */
        if (attempt->requests == 1)
            judge_cm_retry(step, attempt, cm);
    } else if (attempt->qpn && cm->qpn) {
        attempt->replied = true;
        attempt->reply_id = cm->local_id;
        attempt->reply_frame = step->frame;
        connect_halves(step, attempt, cm);
    }
    set_flow(step, attempt, false);

    const struct half *client = half_of_flow(&step->engine->halves, attempt->flow);

    step_relate(step, client ? client->peer : NULL, ROCE_RELATION_ACCEPTS,
                attempt->setup.view.request_frame, ROCE_UNKNOWN);
}

/* Either side may send these. */
static struct attempt *find_either_way(const struct step *step, const struct roce_cm *cm,
                                       bool *from_client)
{
    struct attempt *attempt = find_attempt(step, true, cm->local_id);

    *from_client = attempt && (!attempt->replied || attempt->reply_id == cm->remote_id);
    return *from_client ? attempt : find_attempt(step, false, cm->remote_id);
}

static void reject(struct step *step, struct attempt *attempt, const struct roce_cm *cm)
{
    struct half *half = attempt ? half_of_flow(&step->engine->halves, attempt->flow) : NULL;

    if (attempt && attempt->rejected)
        return;
    judge_cm_reject(step, attempt, cm);
    if (!attempt)
        return;
    attempt->rejected = true;
    step_relate(step, NULL, ROCE_RELATION_REFUSES, attempt->setup.view.request_frame, ROCE_UNKNOWN);
    if (half && !half->packets && !half->peer->packets) {
        half_withdraw_number(step->engine, half);
        half_destroy(step->engine, half);
    }
}

static void on_disconnect(struct step *step, const struct roce_cm *cm)
{
    const struct roce_packet *packet = step->packet;
    struct half_key key = {packet->source, packet->destination, packet->scope, cm->qpn, 0};
    struct half *half = half_lookup(step->engine, &key);

    if (half)
        storage_conclude(step->engine, half);
    if (half && setup_of(half))
        setup_of(half)->view.disconnected = true;
    if (step->verdict)
        step->verdict->flow = half_flow(half);
}

void setup_feed(struct step *step)
{
    struct roce_cm cm;
    struct attempt *attempt;
    bool from_client;

    if (!roce_cm_decode(step->packet, &cm))
        return;
    if (cm.type == ROCE_CM_REQ || cm.type == ROCE_CM_SIDR_REQ) {
        on_request(step, &cm);
    } else if (cm.type == ROCE_CM_REP) {
        on_reply(step, &cm);
    } else if (cm.type == ROCE_CM_SIDR_REP) {
        if (cm.reason)
            reject(step, find_attempt(step, false, cm.local_id), &cm);
    } else if (cm.type == ROCE_CM_DREQ) {
        on_disconnect(step, &cm);
    } else {
        attempt = find_either_way(step, &cm, &from_client);
        if (cm.type == ROCE_CM_REJ)
            reject(step, attempt, &cm);
        set_flow(step, attempt, from_client);
    }
}
