#include <stdlib.h>

#include "state.h"

/* With a varying IPv4 ID: long before a sender comes round to the same ID and PSN together. */
#define PROVEN_COPY_NS (20 * MILLISECONDS)

/* Without: about the time to cross a switch, and less than any round trip that draws a resend. */
#define LIKELY_COPY_NS (5 * MICROSECONDS)

/* How long the repeats that a NAK or a resend sets off can go on. */
#define AFTERMATH_NS MILLISECONDS

/* A bucket is this long only if one packet is repeated over and over in other VLANs. */
#define LONGEST_SEARCH 16

/*
 * A mirror of both sides of a switch sees a packet with and without its tag, or routed into
 * another VLAN. The same bytes under two tags and one hop limit are two tenants' packets.
 */
static bool same_journey(const struct recent *recent, const struct roce_packet *packet)
{
    uint16_t scope = fold_scope(packet->scope);

    return recent->scope == scope || !recent->scope || !scope ||
           recent->hop_limit != packet->hop_limit;
}

static struct recent *find(struct duplicates *duplicates, const struct roce_packet *packet,
                           uint64_t fingerprint)
{
    uint32_t at = duplicates->buckets[fingerprint % RECENT_PACKETS];

    for (unsigned equal = 0;
         at && duplicates->count - at < RECENT_PACKETS && equal < LONGEST_SEARCH;) {
        struct recent *recent = &duplicates->ring[(at - 1) % RECENT_PACKETS];

        if (recent->fingerprint == fingerprint && same_journey(recent, packet))
            return recent;
        equal += recent->fingerprint == fingerprint;
        /* Positions wrap after 2^32 packets, when a stale bucket may point into any chain. */
        if (duplicates->count - recent->previous <= duplicates->count - at)
            break;
        at = recent->previous;
    }
    return NULL;
}

static bool id_is_proof(const struct roce_packet *packet, const struct half *half)
{
    if (packet->carrier != ROCE_CARRIER_ROCEV2_IPV4 && packet->kind != ROCE_KIND_TCP)
        return false;
    return half && half->carrier ? !half->id_repeats : packet->ip_id != 0;
}

static bool is_recent(int64_t time_ns, int64_t now_ns)
{
    return time_ns && elapsed(time_ns, now_ns) < AFTERMATH_NS;
}

static bool request_is_explained(const struct step *step, const struct half *half,
                                 const struct recent *first, uint64_t first_frame)
{
    const struct recovery *recovery = &half_troubles(half)->recovery;

    if (recovery->episode.round_frame > first_frame)
        return true;
    int32_t past_nak = psn_distance(recovery->last_nak_psn, step->packet->psn);

    /* A NAK also sends the requester back to any earlier READ that still lacks its reply. */
    if (is_recent(recovery->last_nak_ns, step->now_ns) &&
        (past_nak == 0 || (past_nak < 0 && (step->traits & ROCE_OP_NEEDS_REPLY))))
        return true;
    /* A response in between may have been an implied NAK. */
    return (step->traits & ROCE_OP_NEEDS_REPLY) && half->tracker.response_ns > first->time_ns &&
           (tracker_unanswered(half) < half->tracker.acknowledged ||
            is_recent(recovery->episode.last_ns, step->now_ns));
}

/* Whether the protocol has a reason to send these same bytes again. CNPs are all alike anyway. */
static bool is_explained(const struct step *step, const struct half *half,
                         const struct recent *first, uint64_t first_frame)
{
    if (!half || (step->traits & ROCE_OP_CNP))
        return step->traits & ROCE_OP_CNP;
    if (step->traits & ROCE_OP_REQUEST)
        return request_is_explained(step, half, first, first_frame);
    return is_recent(half->peer ? half_troubles(half->peer)->recovery.episode.last_ns
                                : half->hosts->disturbed_ns,
                     step->now_ns);
}

/* Where copies are the rule, the first repeat of any packet is one. */
static bool copies_are_usual(const struct roce_engine *engine, const struct half *half)
{
    if (half && half->packets)
        return half->copies * 2 >= half->packets;
    return engine->capture.duplicate_packets * 4 >= engine->capture.rdma_packets;
}

bool duplicates_check(struct step *step, struct half *half, uint64_t fingerprint)
{
    struct roce_engine *engine = step->engine;
    const struct roce_packet *packet = step->packet;
    struct recent *recent = find(&engine->duplicates, packet, fingerprint);

    if (!recent)
        return false;

    int64_t delay = llabs(step->now_ns - recent->time_ns);
    uint64_t original = step->frame - (uint32_t)((uint32_t)step->frame - recent->frame);

    if (id_is_proof(packet, half) ? delay > PROVEN_COPY_NS : delay > LIKELY_COPY_NS)
        return false;
    if (!id_is_proof(packet, half) && (recent->copied || !copies_are_usual(engine, half)) &&
        is_explained(step, half, recent, original))
        return false;

    recent->copied = true;
    if (!engine->duplicates.copies.count)
        engine->duplicates.first_original = original;
    sighting_add(&engine->duplicates.copies, 1, step->frame, step->now_ns);
    engine->capture.duplicate_packets++;
    if (half) {
        half->copies++;
        engine->duplicates.across_interfaces |=
            half_path(half)->interface != packet->frame.interface;
    }
    step->flags |= ROCE_VERDICT_DUPLICATE;
    step_relate(step, half, ROCE_RELATION_DUPLICATES, original, ROCE_UNKNOWN);
    return true;
}
