/* Sentences about connections that died, or never came up. */
#include <inttypes.h>

#include "dissector/cm.h"
#include "wording/sentences.h"

static void say_symptom(struct roce_sentence *out, enum roce_finding_kind kind,
                        const struct roce_retry_facts *facts)
{
    if (kind == ROCE_FINDING_ACKS_LOST)
        roce_say(
            out,
            "the answers to PSN %u pass the capture point, but the requester does not get them",
            facts->psn);
    else if (kind == ROCE_FINDING_DROPPED_FOR_ICRC && facts->answers_damaged)
        roce_say(out, "the answers to PSN %u all have a bad ICRC, so the requester drops them",
                 facts->psn);
    else if (kind == ROCE_FINDING_DROPPED_FOR_ICRC)
        roce_say(out, "PSN %u has a bad ICRC each time that it is sent, and is never answered",
                 facts->psn);
    else if (kind == ROCE_FINDING_NEVER_ANSWERED)
        roce_say(out, "no request was ever answered, from PSN %u on%s", facts->psn,
                 facts->responder_seen
                     ? ""
                     : " (nor is any other RDMA packet from that host in the capture)");
    else if (kind == ROCE_FINDING_PATH_LOST)
        roce_say(out, "it worked for %s, then nothing from PSN %u on was answered",
                 roce_plural(facts->answered_psns, "PSN").text, facts->psn);
    else if (!facts->payload)
        roce_say(out,
                 "packets of up to %u bytes get through, but the full-sized ones from PSN %u on "
                 "never reach the capture point",
                 facts->largest_delivered, facts->psn);
    else
        roce_say(out,
                 "packets of up to %u bytes get through%s, but PSN %u with %u bytes never does",
                 facts->largest_delivered,
                 facts->delivered_by_sibling ? " on another QP between these hosts" : "",
                 facts->psn, facts->payload);
}

static void say_status(struct roce_sentence *out, enum roce_finding_kind kind)
{
    roce_say(out, " status %d, %s.", roce_finding_types[kind].status,
             roce_finding_types[kind].status_name);
}

static void say_ending(struct roce_sentence *out, enum roce_finding_kind kind,
                       enum roce_retry_ending ending)
{
    static const char *const endings[] = {
        [ROCE_RETRY_GAVE_UP] = "then gave up, which the application sees as",
        [ROCE_RETRY_STILL_TRYING] = "and was last seen still trying; giving up shows as",
        [ROCE_RETRY_UNLIMITED] =
            "and so has no retry limit: the application hangs instead of seeing",
    };

    roce_say(out, ", %s", endings[ending]);
    say_status(out, kind);
}

void roce_say_retries(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_retry_facts *facts = &occurrence->facts.retry;

    say_symptom(out, occurrence->kind, facts);
    if (facts->live_siblings)
        roce_say(out, ", though the peer is alive on %s",
                 roce_plural(facts->live_siblings, "other QP").text);
    roce_say(out, "; the requester resent after %s ", roce_plural(facts->timeouts, "timeout").text);
    if (facts->backs_off)
        roce_say(out, "that grew from %s to %s, as with adaptive retransmission",
                 roce_duration_text(facts->shortest_ns).text,
                 roce_duration_text(facts->longest_ns).text);
    else
        roce_say(out, "of about %s", roce_duration_text(facts->timeout_ns).text);
    say_ending(out, occurrence->kind, facts->ending);
}

void roce_say_rnr_exhausted(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_rnr_facts *facts = &occurrence->facts.rnr;

    roce_say_refusals(out, occurrence);
    if (facts->allowed != ROCE_UNKNOWN)
        roce_say(out, "; the receiver's CM %s had granted %d RNR %s, so the sender",
                 facts->by_server ? "REP" : "REQ", facts->allowed,
                 facts->allowed == 1 ? "retry" : "retries");
    else
        roce_say(out, "; then the sender");
    roce_say(out, " gave up, which the application sees as");
    say_status(out, occurrence->kind);
}

static void say_request(struct roce_sentence *out, const struct roce_nak_facts *facts)
{
    if (facts->known == ROCE_REQUEST_ABSENT) {
        roce_say(out, "the request with PSN %u, which is not in the capture,", facts->psn);
        return;
    }
    roce_say(out, "%s at PSN %u", roce_opcode_name(facts->opcode), facts->psn);
    if (facts->known == ROCE_REQUEST_TARGET)
        roce_say(out, " (rkey 0x%x, address 0x%" PRIx64 ", length %" PRIu64 ")", facts->rkey,
                 facts->address, facts->length);
    else if (facts->known == ROCE_REQUEST_LENGTH)
        roce_say(out, ", which takes its message to %" PRIu64 " bytes,", facts->length);
}

void roce_say_fatal_nak(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    static const char *const codes[] = {
        [ROCE_NAK_INVALID_REQUEST] = "an invalid request",
        [ROCE_NAK_REMOTE_ACCESS] = "a remote access error",
        [ROCE_NAK_REMOTE_OPERATION] = "a remote operational error",
        [ROCE_NAK_INVALID_RD_REQUEST] = "an invalid RD request",
    };

    say_request(out, &occurrence->facts.nak);
    roce_say(out, " was refused as %s, which ends the connection with",
             codes[occurrence->facts.nak.code]);
    say_status(out, occurrence->kind);
}

static struct roce_phrase service_text(const struct roce_setup_facts *facts)
{
    return facts->port == ROCE_UNKNOWN ? roce_phrase("%s", "")
                                       : roce_phrase(" to port %d", facts->port);
}

void roce_say_cm_retry(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_setup_facts *facts = &occurrence->facts.setup;
    const char *reason = "no reply had passed here";

    if (facts->message == ROCE_CM_REP)
        reason = "the first, or the RTU that confirms it, was lost";
    else if (facts->replied)
        reason = "the reply had passed here, so it was lost further on";
    roce_say(out, "the CM %s of a connection%s was repeated after %s; %s.",
             roce_cm_type_name(facts->message), service_text(facts).text,
             roce_duration_text(occurrence->cost.time_ns).text, reason);
}

void roce_say_rejection(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_setup_facts *facts = &occurrence->facts.setup;

    roce_say(out, "%s connection%s was rejected by %s", facts->by_mpa ? "an iWARP" : "a",
             service_text(facts).text, roce_address_text(&facts->rejecter).text);
    if (facts->by_mpa)
        roce_say(out, " in its MPA reply.");
    else
        roce_say(out, " with reason %u, %s.", facts->reason,
                 facts->message == ROCE_CM_REJ ? roce_cm_reject_text(facts->reason)
                                               : roce_cm_sidr_status_text(facts->reason));
}
