/* Following CM exchanges: they pair two halves beyond doubt, and give their settings. */
#include "dissector/cm.h"
#include "core/occurrence.h"
#include "pairing.h"
#include "upper/upper.h"

#define TIMEOUT_UNIT_NS INT64_C(4096)

struct attempt {
    struct roce_address client;
    struct roce_address server;
    uint32_t id;       /* the client's */
    uint32_t previous; /* in the same bucket: its position in the ring, plus one */
    uint32_t qpn;
    uint32_t starting_psn;
    uint32_t reply_id;
    uint32_t requests;
    uint16_t mtu;
    uint8_t transport;
    bool has_psn;
    bool replied;
    bool rejected;
    uint64_t scope;
    uint64_t reply_frame;
    int64_t time_ns; /* of the last request */
    roce_flow flow;
    struct setup setup;
};

/* A ring of the last requests. */
struct attempts {
    uint32_t count;
    uint32_t buckets[SHARD_CM_ATTEMPTS];
    struct attempt ring[SHARD_CM_ATTEMPTS];
};

static uint32_t *bucket_of(struct flows *flows, const struct roce_address *client, uint32_t id)
{
    uint64_t hash = hash_address(flows->shard.options->hash_seed, client);

    return &flows->attempts->buckets[hash_add(hash, id) % SHARD_CM_ATTEMPTS];
}

/* `attempt` may be NULL. */
static void occurrence_of_attempt(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                                  const struct step *step, const struct attempt *attempt,
                                  const struct roce_cm *cm)
{
    occurrence_init(occurrence, kind, NULL, step->now_ns);
    occurrence_add_frame(occurrence, step->frame);
    occurrence_set_hosts(occurrence, attempt ? &attempt->client : &step->packet->destination,
                         attempt ? &attempt->server : &step->packet->source);
    occurrence->facts.setup.message = (uint16_t)cm->type;
    occurrence->facts.setup.port = attempt ? attempt->setup.view.port : ROCE_UNKNOWN;
    if (attempt) {
        occurrence_add_frame(occurrence, attempt->setup.view.request_frame);
        occurrence_add_frame(occurrence, attempt->reply_frame);
    }
}

static void raise_retry(const struct step *step, const struct attempt *attempt,
                        const struct roce_cm *cm)
{
    struct roce_occurrence occurrence;

    occurrence_of_attempt(&occurrence, ROCE_FINDING_CM_RETRY, step, attempt, cm);
    occurrence.cost.time_ns = elapsed(attempt->time_ns, step->now_ns);
    occurrence.facts.setup.replied = attempt->replied;
    step_raise(step, flows_half_of(flows_of(step), attempt->flow), &occurrence);
}

static void raise_reject(const struct step *step, const struct attempt *attempt,
                         const struct roce_cm *cm)
{
    struct roce_occurrence occurrence;

    occurrence_of_attempt(&occurrence, ROCE_FINDING_CM_REJECTED, step, attempt, cm);
    occurrence.facts.setup.rejecter = step->packet->source;
    occurrence.facts.setup.reason = cm->reason;
    step_raise(step, NULL, &occurrence);
}

/* The newest attempt with the client's `id`. One in the packet's own VLAN or VNI comes first. */
static struct attempt *find_attempt(const struct step *step, bool from_client, uint32_t id)
{
    const struct roce_packet *packet = step->packet;
    const struct roce_address *client = from_client ? &packet->source : &packet->destination;
    const struct roce_address *server = from_client ? &packet->destination : &packet->source;
    struct attempts *attempts = flows_of(step)->attempts;
    struct attempt *elsewhere = NULL;

    for (uint32_t at = *bucket_of(flows_of(step), client, id);
         at && attempts->count - at < SHARD_CM_ATTEMPTS;) {
        struct attempt *attempt = &attempts->ring[(at - 1) % SHARD_CM_ATTEMPTS];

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
    const struct half *half = attempt ? flows_half_of(flows_of(step), attempt->flow) : NULL;

    if (step->verdict && half)
        step->verdict->flow = half_flow(from_client ? half : half->peer);
}

static void on_request(struct step *step, const struct roce_cm *cm)
{
    struct attempts *attempts = flows_of(step)->attempts;
    struct attempt *attempt = find_attempt(step, true, cm->local_id);

    if (attempt && !attempt->rejected && attempt->qpn == cm->qpn &&
        attempt->starting_psn == cm->starting_psn) {
        attempt->requests++;
        raise_retry(step, attempt, cm);
        attempt->time_ns = step->now_ns;
        set_flow(step, attempt, true);
        return;
    }

    uint32_t *bucket = bucket_of(flows_of(step), &step->packet->source, cm->local_id);
    struct attempt *oldest = &attempts->ring[attempts->count % SHARD_CM_ATTEMPTS];

    step->shard->over_limit[ROCE_LIMIT_CM] +=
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
static struct half *half_for(struct step *step, const struct attempt *attempt,
                             const struct half_key *key)
{
    struct half *half = half_lookup(flows_of(step), key);

    if (half && (half->peer || half->first_frame < attempt->setup.view.request_frame)) {
        step->flags |= ROCE_VERDICT_NEW_CONNECTION;
        half_replace(flows_of(step), half);
        half = NULL;
    }
    if (!half)
        half = half_create(step, key);
    if (half && !half->numbered) {
        half->ops = &rc_ops; /* CM announces PSNs, which need a tracker */
        half_enrol(step, half, attempt->transport);
    }
    return half;
}

static void announce(const struct step *step, struct half *half, uint16_t mtu, bool has_psn,
                     uint32_t starting_psn)
{
    rc_infer_mtu(half, mtu);
    if (has_psn)
        rc_announce_psn(step, half, starting_psn);
    if (step_is_strict(step))
        strict_announce(step, half, mtu, has_psn, starting_psn);
}

static void connect_halves(struct step *step, struct attempt *attempt, const struct roce_cm *reply)
{
    struct half_key out = {attempt->client, attempt->server, attempt->scope, reply->qpn, 0};
    struct half_key back = {attempt->server, attempt->client, step->packet->scope, attempt->qpn, 0};

    if (memcmp(&out, &back, sizeof out) == 0)
        return;
    make_room_for_connection(flows_of(step));

    struct half *client = half_for(step, attempt, &out);
    struct half *server = half_for(step, attempt, &back);

    if (!client || !server || client->replaced || client->peer)
        return;
    client->setup = malloc(sizeof *client->setup);
    if (shard_check(step->shard, client->setup)) {
        *client->setup = attempt->setup;
        client->setup->carrier = step->packet->carrier;
        if (reply->has_parameters)
            client->setup->rnr_retry_counts[0] = (int8_t)reply->rnr_retry_count;
    }
    announce(step, client, attempt->mtu, reply->has_psn, reply->starting_psn);
    announce(step, server, attempt->mtu, attempt->has_psn, attempt->starting_psn);
    pairing_connect(step, client, server, ROCE_PAIRED_CM);
    upper_on_service(step, client, attempt->setup.service);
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
            raise_retry(step, attempt, cm);
    } else if (attempt->qpn && cm->qpn) {
        attempt->replied = true;
        attempt->reply_id = cm->local_id;
        attempt->reply_frame = step->frame;
        connect_halves(step, attempt, cm);
    }
    set_flow(step, attempt, false);

    const struct half *client = flows_half_of(flows_of(step), attempt->flow);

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
    struct half *half = attempt ? flows_half_of(flows_of(step), attempt->flow) : NULL;

    if (attempt && attempt->rejected)
        return;
    raise_reject(step, attempt, cm);
    if (!attempt)
        return;
    attempt->rejected = true;
    step_relate(step, NULL, ROCE_RELATION_REFUSES, attempt->setup.view.request_frame, ROCE_UNKNOWN);
    if (half && !half->packets && !half->peer->packets) {
        step_withdraw(step, half);
        flows_remove(flows_of(step), half);
    }
}

static void on_disconnect(struct step *step, const struct roce_cm *cm)
{
    const struct roce_packet *packet = step->packet;
    struct half_key key = {packet->source, packet->destination, packet->scope, cm->qpn, 0};
    struct half *half = half_lookup(flows_of(step), &key);

    if (half)
        upper_conclude(step, half);
    if (half && half_setup(half))
        half_setup(half)->view.disconnected = true;
    if (step->verdict)
        step->verdict->flow = half_flow(half);
}

bool cm_on_packet(struct step *step)
{
    struct flows *flows = flows_of(step);
    struct roce_cm cm;
    struct attempt *attempt;
    bool from_client;

    if (!roce_cm_decode(step->packet, &cm))
        return false;
    if (!flows->attempts)
        flows->attempts = calloc(1, sizeof *flows->attempts);
    if (!shard_check(step->shard, flows->attempts))
        return false;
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
    return true;
}
