/* One sentence for all occurrences of a finding: how many, where, and what they cost. */
#include <stdarg.h>
#include <stdio.h>

#include "findings/ledger.h"

/* What the count, the cost's packets and the cost's time are, as plural phrases. */
struct wording {
    const char *things;
    const char *packets;
    const char *time;
    bool quotes_worst; /* the totals say too little by themselves */
};

#define DEATHS(how)                                                                                \
    {                                                                                              \
        how, NULL, NULL, true                                                                      \
    }
#define VIOLATIONS(how)                                                                            \
    {                                                                                              \
        how, NULL, NULL, true                                                                      \
    }
#define LOSSES(where)                                                                              \
    {                                                                                              \
        "losses " where, "or more packets lost", "spent recovering", false                         \
    }

static const struct wording wordings[ROCE_FINDING_KIND_COUNT] = {
    [ROCE_FINDING_NEVER_ANSWERED] = DEATHS("requesters that were never answered"),
    [ROCE_FINDING_MTU_BLACK_HOLE] = DEATHS("requesters stuck on a large packet"),
    [ROCE_FINDING_PATH_LOST] = DEATHS("requesters that lost their path"),
    [ROCE_FINDING_ACKS_LOST] = DEATHS("requesters that stopped getting their ACKs"),
    [ROCE_FINDING_INVALID_REQUEST] = DEATHS("requests refused as invalid"),
    [ROCE_FINDING_REMOTE_ACCESS] = DEATHS("remote access errors"),
    [ROCE_FINDING_REMOTE_OPERATION] = DEATHS("remote operational errors"),
    [ROCE_FINDING_RNR_EXHAUSTED] = DEATHS("senders that ran out of RNR retries"),
    [ROCE_FINDING_PFC_STORM] = {"pause storms", NULL, "paused", true},
    [ROCE_FINDING_CM_REJECTED] = {"rejected connection attempts", NULL, NULL, true},
    [ROCE_FINDING_ICRC_MISCOMPUTED] = {"miscomputed ICRCs", NULL, NULL, true},
    [ROCE_FINDING_ICRC_CORRUPTED] = {"corrupted packets", NULL, NULL, true},
    [ROCE_FINDING_ICRC_UNEXPLAINED] = {"bad ICRCs", NULL, NULL, true},
    [ROCE_FINDING_OPCODE_ORDER] = VIOLATIONS("opcodes out of order"),
    [ROCE_FINDING_PAYLOAD_SIZE] = VIOLATIONS("payloads of an illegal size"),
    [ROCE_FINDING_RETH_LENGTH] = VIOLATIONS("packets at odds with their RETH"),
    [ROCE_FINDING_PAD] = VIOLATIONS("wrong pad counts"),
    [ROCE_FINDING_MSN] = VIOLATIONS("wrong MSNs"),
    [ROCE_FINDING_TIMEOUT] = {"ACK timeouts", NULL, "of standstill", false},
    [ROCE_FINDING_LOSS_BEFORE_TAP] = LOSSES("before the capture point"),
    [ROCE_FINDING_LOSS_AFTER_TAP] = LOSSES("after the capture point"),
    [ROCE_FINDING_LOSS_UNPLACED] = LOSSES("that the capture cannot place"),
    [ROCE_FINDING_RNR_RECOVERED] = {"waits for a receive buffer", "RNR NAKs", "stalled", false},
    [ROCE_FINDING_RNR_UNRESOLVED] = {"unfinished waits for a receive buffer", "RNR NAKs", "stalled",
                                     false},
    [ROCE_FINDING_REORDERING] = {"late packets", NULL, "spent recovering", false},
    [ROCE_FINDING_PFC_IGNORED] = {"packets sent during a pause", NULL, NULL, true},
    [ROCE_FINDING_PFC_PAUSE] = {"XOFFs", NULL, "paused over all senders and priorities", true},
    [ROCE_FINDING_GLOBAL_PAUSE] = {"802.3x pause frames", NULL, "paused over all senders", true},
    [ROCE_FINDING_ECN_WITHOUT_CNP] = {"CE marks that drew no CNP", NULL, NULL, false},
    [ROCE_FINDING_CONGESTION] = {"congestion signals", NULL, NULL, true},
    [ROCE_FINDING_QOS_PEERS] = {"QPs classed unlike their peers", NULL, NULL, true},
    [ROCE_FINDING_QOS_DCBX] = {"QPs on another priority than DCBX announces", NULL, NULL, true},
    [ROCE_FINDING_QOS_LINK_PARTNERS] = {"links whose ends disagree", NULL, NULL, true},
    [ROCE_FINDING_CM_RETRY] = {"repeated CM messages", NULL, "of delay", true},
    [ROCE_FINDING_UNEXPLAINED_RESEND] = {"resends whose cause is not in the capture", NULL, NULL,
                                         false},
    [ROCE_FINDING_SEQUENCE_GAP] = {"PSNs missing with nothing to say who lost them", NULL, NULL,
                                   false},
    [ROCE_FINDING_CAPTURE_GAP] = {"PSNs that arrived but were missed by the capture", NULL, NULL,
                                  false},
    [ROCE_FINDING_ONE_DIRECTION] = {"connections seen in one direction only",
                                    "packets whose fate is unknown", NULL, false},
    [ROCE_FINDING_ICRC_REWRITTEN] = {"bad ICRCs on packets that were acknowledged", NULL, NULL,
                                     true},
    [ROCE_FINDING_LOW_ENTROPY] = {"QPs on few source ports", NULL, NULL, true},
    [ROCE_FINDING_NVME_UNANSWERED] = {"NVMe commands left open for long", NULL, NULL, true},
    [ROCE_FINDING_NVME_ERROR] = {"failed NVMe commands", NULL, NULL, true},
    [ROCE_FINDING_TERMINATE] = DEATHS("Terminate messages"),
    [ROCE_FINDING_BAD_MPA_CRC] = {"FPDUs with a bad CRC", NULL, NULL, true},
    [ROCE_FINDING_MPA_FRAMING] = VIOLATIONS("wrongly framed FPDUs"),
    [ROCE_FINDING_TCP_RETRANSMISSION] = {"TCP retransmissions", "lost before the capture point",
                                         "spent recovering", false},
    [ROCE_FINDING_STREAM_GAP] = {"bytes of iWARP that are missing or could not be followed", NULL,
                                 NULL, false},
};

struct leader {
    const struct roce_address *address;
    uint64_t count; /* at least */
};

static void append(char *summary, const char *format, ...) ROCE_PRINTF(2, 3);

static void append(char *summary, const char *format, ...)
{
    size_t used = strlen(summary);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(summary + used, ROCE_SUMMARY_SIZE - used, format, arguments);
    va_end(arguments);
}

static struct leader leader_of(const struct top_hosts *top, const struct roce_address *except)
{
    struct leader leader = {&top->entries[0].address, 0};

    for (unsigned i = 0; i < TOP_HOSTS; i++) {
        uint64_t count = top->entries[i].count - top->entries[i].inherited;

        if (count > leader.count &&
            !(except && roce_address_equal(&top->entries[i].address, except)))
            leader = (struct leader){&top->entries[i].address, count};
    }
    return leader;
}

/* Names the host that most occurrences have in common, if there is one. */
static struct roce_phrase place_text(const struct tally *tally, struct roce_finding *finding)
{
    uint64_t all = tally->with_hosts;
    struct leader to = leader_of(&tally->destinations, NULL);
    struct leader from = leader_of(&tally->sources, NULL);
    struct leader either = leader_of(&tally->either, NULL);
    struct leader other = leader_of(&tally->either, either.address);

    if (!all)
        return roce_phrase("%s", "");
    if (to.count == all && from.count == all)
        return roce_phrase(", from %s to %s", roce_address_text(from.address).text,
                           roce_address_text(to.address).text);
    if (other.count == all)
        return roce_phrase(", between %s and %s", roce_address_text(either.address).text,
                           roce_address_text(other.address).text);

    bool one_way = ROCE_MAX(to.count, from.count) >= either.count;
    struct leader leader = !one_way ? either : to.count >= from.count ? to : from;
    const char *way = !one_way ? "to or from" : to.count >= from.count ? "to" : "from";

    if (leader.count * 2 < all)
        return roce_phrase(", spread over many hosts");
    finding->has_host = true;
    finding->host = *leader.address;
    return roce_phrase(", %s %s %s",
                       leader.count == all ? "all" : roce_share_text(leader.count, all).text, way,
                       roce_address_text(leader.address).text);
}

static void append_costs(char *summary, const struct wording *wording, const struct roce_cost *cost)
{
    const char *separator = ": ";

    if (wording->packets && cost->packets) {
        append(summary, "%s%s %s", separator, roce_count_text(cost->packets).text,
               wording->packets);
        separator = ", ";
    }
    if (cost->resent_packets) {
        append(summary, "%s%s sent again", separator,
               resent_text(cost->resent_packets, cost->resent_bytes).text);
        separator = ", ";
    }
    if (wording->time && cost->time_ns > 0)
        append(summary, "%s%s %s", separator, roce_duration_text(cost->time_ns).text,
               wording->time);
}

void tally_summarise(const struct tally *tally, struct roce_finding *finding)
{
    const struct wording *wording = &wordings[finding->kind];
    struct roce_phrase place = place_text(tally, finding);
    uint64_t connections = ROCE_MAX(tally->connections, finding->connection_count);
    char *summary = finding->summary;

    summary[0] = '\0';
    if (finding->occurrence_total == 1 || !wording->things) {
        append(summary, "%s", tally->worst.detail);
        return;
    }
    append(summary, "%s %s", roce_count_text(finding->count).text, wording->things);
    if (connections)
        append(summary, " on %s", roce_plural(connections, "connection").text);
    append(summary, "%s", place.text);
    append_costs(summary, wording, &finding->cost);
    if (wording->quotes_worst)
        append(summary, "; for example, %s", tally->worst.detail);
    else
        append(summary, ".");
}
