#include "copies.h"

#include "rc/rc.h"

#define FIRST_CAPACITY 16

/* Idle rings are looked for whenever all of them together have grown by this, or doubled. */
#define SWEEP_BYTES (256u << 10)

/* Far enough back that an unused entry is never too young to overwrite. */
#define NEVER (-ROCE_TIME_MAX)

_Static_assert(RECENT_PACKETS <= UINT16_MAX, "`previous` and `newest` reach across a whole ring");

static size_t size_of_ring(size_t capacity)
{
    return capacity * (sizeof(struct recent) + sizeof(struct recent_bucket));
}

/* Whether the next stride would overwrite a packet that may still have a copy. */
static bool is_too_small(const struct flows *flows, const struct recent_packets *recent,
                         int64_t now_ns)
{
    uint32_t capacity = recent->mask + 1;
    uint64_t age =
        (uint64_t)(now_ns - recent->ring[(recent->count + copies_stride(recent) - 1) & recent->mask]
                                .time_ns);

    if (capacity < RECENT_PACKETS_LONG)
        return age < PROVEN_COPY_NS;
    return capacity < RECENT_PACKETS && age < MIRROR_SKEW_NS &&
           flows->recent_bytes < SHARD_RECENT_BYTES;
}

static void release(struct flows *flows, struct recent_packets *recent)
{
    if (recent->ring)
        flows->recent_bytes -= size_of_ring(recent->mask + 1);
    free(recent->ring);
    recent->ring = NULL;
    recent->free_until = recent->count;
}

void copies_forget(struct flows *flows, struct pair *pair)
{
    release(flows, &pair->recent);
}

/* Frees the rings whose packets are all too old to have copies. */
static void sweep(struct flows *flows, int64_t now_ns)
{
    for (uint32_t slot = 0; slot < flows->pairs.slots; slot++) {
        struct pair *pair = flows_pair_at(flows, slot);
        struct recent_packets *recent = pair && pair->recent.ring ? &pair->recent : NULL;

        if (recent &&
            now_ns - recent->ring[(recent->count - 1) & recent->mask].time_ns > PROVEN_COPY_NS)
            release(flows, recent);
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

static void grow(struct flows *flows, struct recent_packets *recent)
{
    uint32_t kept = recent->ring ? recent->mask + 1 : 0;
    uint32_t capacity = kept ? 2 * kept : FIRST_CAPACITY;
    struct recent *ring = aligned_alloc(ROCE_CACHE_LINE, size_of_ring(capacity));

    if (!shard_check(&flows->shard, ring))
        return;
    for (uint32_t at = recent->count - kept; at != recent->count; at++)
        ring[at & (capacity - 1)] = recent->ring[at & recent->mask];
    for (uint32_t at = recent->count; at != recent->count + capacity - kept; at++)
        ring[at & (capacity - 1)] = (struct recent){.time_ns = NEVER};
    memset(ring + capacity, 0, capacity * sizeof(struct recent_bucket));
    release(flows, recent);
    flows->recent_bytes += size_of_ring(capacity);
    *recent = (struct recent_packets){ring, capacity - 1, recent->count, recent->count - kept,
                                      recent->count};
}

void copies_make_room(struct flows *flows, struct recent_packets *recent, int64_t now_ns)
{
    if (sweep_is_due(flows, now_ns))
        sweep(flows, now_ns);
    if (!recent->ring || is_too_small(flows, recent, now_ns))
        grow(flows, recent);
    if (recent->ring)
        recent->free_until = recent->count + copies_stride(recent);
}

static uint16_t sign_of(uint64_t fingerprint)
{
    return (uint16_t)(1u << (fingerprint_hash(fingerprint) >> 28));
}

/* Whether a bucket is in use is as good as random, so this chooses with a mask. */
static void update_index(struct recent_packets *recent)
{
    const struct recent_packets now = *recent;

    for (uint32_t at = now.count - ROCE_MIN(now.count - now.indexed, now.mask + 1); at != now.count;
         at++) {
        struct recent *entry = &now.ring[at & now.mask];
        struct recent_bucket *bucket = copies_bucket(&now, entry->fingerprint);
        uint16_t back = (uint16_t)(at - bucket->newest);
        uint16_t in_use = (uint16_t) - ((bucket->signs != 0) & (back <= now.mask));

        entry->previous = back & in_use;
        *bucket = (struct recent_bucket){(uint16_t)at,
                                         (bucket->signs & in_use) | sign_of(entry->fingerprint)};
    }
    recent->indexed = now.count;
}

/* What one copy lacks, or has had damaged, cannot speak against the other. */
static bool is_alike(const struct recent *entry, const struct prepared *packet)
{
    bool detailed =
        (entry->fingerprint & FINGERPRINT_DETAIL) && (packet->fingerprint & FINGERPRINT_DETAIL);
    bool one_is_bad = (entry->flags ^ packet->flags) & PREPARED_BAD_ICRC;

    return !((entry->fingerprint ^ packet->fingerprint) &
             (detailed ? UINT64_MAX : ~FINGERPRINT_DETAIL)) &&
           (entry->icrc == packet->icrc || !entry->icrc || !packet->icrc || one_is_bad);
}

/*
 * A mirror of both sides of a switch sees a packet with and without its tag, or moved into another
 * VLAN. The same bytes under two tags and one hop limit may also be two tenants' packets, but not
 * at once, and not where only one of the two has a connection.
 */
static bool same_journey(const struct recent *entry, const struct prepared *packet,
                         const struct pair *pair, const struct half *half)
{
    if (entry->scope == packet->scope || !entry->scope || !packet->scope ||
        entry->hop_limit != packet->hop_limit)
        return true;
    return !half && packet->scope < SCOPE_HASHED &&
           (pair->copies || llabs(packet->time_ns - entry->time_ns) <= LIKELY_COPY_NS);
}

static struct recent *find(struct pair *pair, const struct half *half,
                           const struct prepared *packet)
{
    struct recent_packets *recent = &pair->recent;

    if (!recent->ring)
        return NULL;

    const struct recent_bucket *bucket = copies_bucket(recent, packet->fingerprint);
    roce_prefetch(bucket);
    update_index(recent);
    if (!(bucket->signs & sign_of(packet->fingerprint)))
        return NULL;

    uint32_t back = (uint16_t)(recent->count - 1 - bucket->newest);
    for (unsigned equal = 0; back <= recent->mask && equal < LONGEST_SEARCH;) {
        struct recent *entry = &recent->ring[(recent->count - 1 - back) & recent->mask];
        bool alike = is_alike(entry, packet);

        if (alike && same_journey(entry, packet, pair, half))
            return entry;
        if (!entry->previous)
            break;
        equal += alike;
        back += entry->previous;
    }
    return NULL;
}

/* A sender may count up the IDs of its data, and leave those of its CNPs alone. */
static bool cnp_id_is_proof(const struct roce_packet *packet, const struct half *half)
{
    const struct ecn_loop *loop = &cold_or_none(half)->ecn;

    if (loop->cnps_sent.count > 1)
        return loop->cnp_ids_vary;
    /* The first one's ID is a counter's if it is among those of the half's other packets. */
    return half && half->carrier && !half->id_repeats &&
           abs((int16_t)(uint16_t)(packet->ip_id - half->ip_id)) < ID_NEARBY;
}

static bool id_is_proof(const struct step *step, const struct half *half)
{
    const struct roce_packet *packet = step->packet;

    if (packet->carrier != ROCE_CARRIER_ROCEV2_IPV4 && packet->kind != ROCE_KIND_TCP)
        return false;
    if (step->traits & ROCE_OP_CNP)
        return cnp_id_is_proof(packet, half);
    return half && half->carrier ? !half->id_repeats : packet->ip_id != 0;
}

/* Whether the two may have been seen at different places. Linux's `any` device is many places. */
static bool may_be_from_elsewhere(const struct step *step, const struct recent *original)
{
    const struct prepared *packet = step->prepared;
    uint16_t link_type = step->packet->frame.link_type;

    return original->interface != packet->interface || original->scope != packet->scope ||
           original->hop_limit != packet->hop_limit || link_type == ROCE_LINK_LINUX_SLL ||
           link_type == ROCE_LINK_LINUX_SLL2;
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
    if (half && half->carrier)
        return cold_or_none(half)->copies * 2 >= half->packets;
    return pair->copies * 3 >= pair->recent.count;
}

/* Without proof, only a packet that nothing else explains is a copy, and only for a short time. */
static bool is_likely_copy(const struct step *step, const struct pair *pair,
                           const struct half *half, const struct recent *original,
                           struct moment earlier)
{
    bool first_repeat = !(original->flags & RECENT_COPIED);
    bool expected = first_repeat && copies_are_usual(pair, half);
    int64_t delay = llabs(step->now_ns - original->time_ns);
    bool may_be_distant = first_repeat && (expected || may_be_from_elsewhere(step, original));

    /* At one place of a complete capture, what passes twice was sent twice. */
    if (step_is_strict(step) && !may_be_distant)
        return false;
    return delay <= (may_be_distant ? DISTANT_COPY_NS : LIKELY_COPY_NS) &&
           (expected || !is_explained(step, half, earlier));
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

struct recent *copies_check(struct step *step, struct pair *pair, struct half *half)
{
    struct recent *original = find(pair, half, step->prepared);

    if (!original)
        return NULL;
    struct moment earlier = {original->time_ns,
                             step->frame - (uint32_t)((uint32_t)step->frame - original->frame)};
    if (id_is_proof(step, half) ? llabs(step->now_ns - earlier.time_ns) > PROVEN_COPY_NS
                                : !is_likely_copy(step, pair, half, original, earlier))
        return NULL;
    original->flags |= RECENT_COPIED;
    pair->copied_across_interfaces |= original->interface != step->prepared->interface;
    count_copy(step, pair, half, earlier.frame);
    return original;
}
