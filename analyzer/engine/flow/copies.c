#include "copies.h"

#include "rc/rc.h"

#define FIRST_CAPACITY 16

/* A bucket is this long only if one packet is repeated over and over in other VLANs. */
#define LONGEST_SEARCH 16

/* Idle rings are looked for whenever all of them together have grown by this, or doubled. */
#define SWEEP_BYTES (256u << 10)

/* Far enough back that an unused entry is never too young to overwrite. */
#define NEVER (-ROCE_TIME_MAX)

_Static_assert(RECENT_PACKETS <= UINT16_MAX, "`previous` reaches across a whole ring");

/* A bucket for each entry follows the ring: the position of its newest packet, plus one. */
static size_t size_of_ring(size_t capacity)
{
    return capacity * (sizeof(struct recent) + sizeof(uint32_t));
}

static uint32_t *bucket_of(const struct recent_packets *recent, uint64_t fingerprint)
{
    return (uint32_t *)(recent->ring + recent->mask + 1) + (fingerprint & recent->mask);
}

static int64_t keep_ns_at(uint32_t capacity)
{
    return capacity < RECENT_PACKETS_LONG ? PROVEN_COPY_NS
           : capacity < RECENT_PACKETS    ? MIRROR_SKEW_NS
                                          : 0;
}

static void release(struct flows *flows, struct recent_packets *recent)
{
    if (recent->ring)
        flows->recent_bytes -= size_of_ring(recent->mask + 1);
    free(recent->ring);
    recent->ring = NULL;
}

void copies_forget(struct flows *flows, struct pair *pair)
{
    release(flows, &pair->recent);
}

/* Frees the rings whose packets are all too old to have copies, and lets the others grow again. */
static void sweep(struct flows *flows, int64_t now_ns)
{
    for (uint32_t slot = 0; slot < flows->pairs.slots; slot++) {
        struct pair *pair = flows_pair_at(flows, slot);
        struct recent_packets *recent = pair && pair->recent.ring ? &pair->recent : NULL;

        if (recent &&
            now_ns - recent->ring[(recent->count - 1) & recent->mask].time_ns > PROVEN_COPY_NS)
            release(flows, recent);
        else if (recent)
            recent->keep_ns = keep_ns_at(recent->mask + 1);
    }
    flows->recent_bytes_after_sweep = flows->recent_bytes;
    flows->recent_swept_ns = now_ns;
}

static bool sweep_is_due(const struct flows *flows, int64_t now_ns)
{
    return flows->recent_bytes >= 2 * flows->recent_bytes_after_sweep + SWEEP_BYTES ||
           (flows->recent_bytes >= SHARD_RECENT_BYTES &&
            elapsed(flows->recent_swept_ns, now_ns) > PROVEN_COPY_NS);
}

void copies_make_room(struct flows *flows, struct recent_packets *recent, int64_t now_ns)
{
    if (sweep_is_due(flows, now_ns))
        sweep(flows, now_ns);

    uint32_t kept = recent->ring ? recent->mask + 1 : 0;
    uint32_t capacity = kept ? 2 * kept : FIRST_CAPACITY;
    bool allowed = capacity <= RECENT_PACKETS_LONG || flows->recent_bytes < SHARD_RECENT_BYTES;
    struct recent *ring = allowed ? aligned_alloc(ROCE_CACHE_LINE, size_of_ring(capacity)) : NULL;

    if (!ring) {
        shard_check(&flows->shard, !allowed);
        recent->keep_ns = 0;
        return;
    }
    for (uint32_t at = recent->count - kept; at != recent->count; at++)
        ring[at & (capacity - 1)] = recent->ring[at & recent->mask];
    for (uint32_t at = recent->count; at != recent->count + capacity - kept; at++)
        ring[at & (capacity - 1)] = (struct recent){.time_ns = NEVER};
    memset(ring + capacity, 0, capacity * sizeof(uint32_t));
    release(flows, recent);
    flows->recent_bytes += size_of_ring(capacity);
    *recent = (struct recent_packets){ring, keep_ns_at(capacity), capacity - 1, recent->count,
                                      recent->count - kept};
}

static void update_index(struct recent_packets *recent)
{
    uint32_t missing = ROCE_MIN(recent->count - recent->indexed, recent->mask + 1);

    for (uint32_t at = recent->count - missing; at != recent->count; at++) {
        struct recent *entry = &recent->ring[at & recent->mask];
        uint32_t *bucket = bucket_of(recent, entry->fingerprint);
        uint32_t back = at + 1 - *bucket;

        entry->previous = *bucket && back <= recent->mask ? (uint16_t)back : 0;
        *bucket = at + 1;
    }
    recent->indexed = recent->count;
}

/*
 * A mirror of both sides of a switch sees a packet with and without its tag, or routed into
 * another VLAN. The same bytes under two tags and one hop limit are two tenants' packets.
 */
static bool same_journey(const struct recent *recent, const struct prepared *packet)
{
    return recent->scope == packet->scope || !recent->scope || !packet->scope ||
           recent->hop_limit != packet->hop_limit;
}

static struct recent *find(struct recent_packets *recent, const struct prepared *packet)
{
    if (!recent->ring)
        return NULL;
    update_index(recent);

    uint32_t at = *bucket_of(recent, packet->fingerprint);
    for (unsigned equal = 0; at && recent->count - at <= recent->mask && equal < LONGEST_SEARCH;) {
        struct recent *entry = &recent->ring[(at - 1) & recent->mask];
        bool alike = entry->fingerprint == packet->fingerprint && entry->icrc == packet->icrc;

        if (alike && same_journey(entry, packet))
            return entry;
        equal += alike;
        at = entry->previous ? at - entry->previous : 0;
    }
    return NULL;
}

static bool id_is_proof(const struct roce_packet *packet, const struct half *half)
{
    if (packet->carrier != ROCE_CARRIER_ROCEV2_IPV4 && packet->kind != ROCE_KIND_TCP)
        return false;
    return half && half->carrier ? !half->id_repeats : packet->ip_id != 0;
}

/* Whether the protocol has a reason to send these same bytes again. CNPs are all alike anyway. */
static bool is_explained(const struct step *step, const struct half *half, struct moment earlier)
{
    if (!half || (step->traits & ROCE_OP_CNP))
        return step->traits & ROCE_OP_CNP;
    return rc_explains_repeat(step, half, earlier);
}

/* Where copies are the rule, the first repeat of any packet is one. */
static bool copies_are_usual(const struct pair *pair, const struct half *half)
{
    if (half && half->packets)
        return half_colds(half)->copies * 2 >= half->packets;
    return pair->copies * 3 > pair->recent.count;
}

static void count_copy(struct step *step, struct pair *pair, struct half *half, uint64_t original)
{
    struct flows *flows = flows_of(step);

    if (!flows->copies.count)
        flows->first_original = original;
    sighting_add(&flows->copies, 1, step->frame, step->now_ns);
    pair->copies++;
    pair->links |= set_bit(step->shard->timeline->link_of_interface[step->prepared->interface]);
    if (half)
        step_cold(step, half)->copies++;
    step->flags |= ROCE_VERDICT_DUPLICATE;
    step_relate(step, half, ROCE_RELATION_DUPLICATES, original, ROCE_UNKNOWN);
}

bool copies_check(struct step *step, struct pair *pair, struct half *half)
{
    struct recent *recent = find(&pair->recent, step->prepared);

    if (!recent)
        return false;
    bool proof = id_is_proof(step->packet, half);
    struct moment earlier = {recent->time_ns,
                             step->frame - (uint32_t)((uint32_t)step->frame - recent->frame)};

    if (llabs(step->now_ns - recent->time_ns) > (proof ? PROVEN_COPY_NS : LIKELY_COPY_NS))
        return false;
    if (!proof && (recent->copied || !copies_are_usual(pair, half)) &&
        is_explained(step, half, earlier))
        return false;
    recent->copied = true;
    pair->copied_across_interfaces |= recent->interface != step->prepared->interface;
    count_copy(step, pair, half, earlier.frame);
    return true;
}
