/* Sentences about resends that a connection survived. */
#include "dissector/opcode.h"
#include "wording/sentences.h"

#define PSN_MASK 0xFFFFFF

static void say_resends(struct roce_sentence *out, const struct roce_resend_facts *facts)
{
    if (facts->resent_packets)
        roce_say(out, "; %s had to be sent again",
                 roce_resent_text(facts->resent_packets, facts->resent_bytes).text);
    else
        roce_say(out, "; no resend is in the capture");
}

struct roce_phrase roce_psns_text(uint64_t first, uint64_t count)
{
    if (count <= 1)
        return roce_phrase("PSN %u", (unsigned)(first & PSN_MASK));
    return roce_phrase("PSNs %u to %u", (unsigned)(first & PSN_MASK),
                       (unsigned)((first + count - 1) & PSN_MASK));
}

static void say_fate(struct roce_sentence *out, const struct roce_resend_facts *facts)
{
    switch (facts->copy) {
    case ROCE_COPY_MISSING:
        roce_say(out, "%s never reached the capture point",
                 roce_psns_text(facts->psn, facts->missing).text);
        break;
    case ROCE_COPY_REPLY_MISSING:
        roce_say(out, "%s of a READ's or an atomic's response never reached the capture point",
                 roce_psns_text(facts->psn, facts->missing).text);
        break;
    case ROCE_COPY_DAMAGED:
        roce_say(out, "PSN %u reached the capture point with a bad ICRC", facts->psn);
        break;
    case ROCE_COPY_PASSED:
        roce_say(out, "PSN %u passed the capture point, but the responder did not get it",
                 facts->psn);
        break;
    case ROCE_COPY_ANSWERED:
        roce_say(
            out,
            "the response with PSN %u passed the capture point, but the requester did not get it",
            facts->psn);
        break;
    default:
        roce_say(out, "PSN %u was asked for again, and the capture does not show where it was lost",
                 facts->psn);
    }
}

void roce_say_loss(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_resend_facts *facts = &occurrence->facts.resend;

    say_fate(out, facts);
    say_resends(out, facts);
    if (facts->recovered)
        roce_say(out, ", and recovery took %s.", roce_duration_text(occurrence->cost.time_ns).text);
    else
        roce_say(out, ", and the capture shows no recovery.");
}

void roce_say_reordering(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_resend_facts *facts = &occurrence->facts.resend;

    if (!facts->drew_nak) {
        roce_say(out, "%s passed here after a later one",
                 roce_plural(occurrence->count, "packet").text);
        if (facts->lateness.depth)
            roce_say(out, ", up to %s late", roce_plural(facts->lateness.depth, "PSN").text);
        roce_say(out, ", and drew no resend");
        if (facts->lateness.by_message)
            roce_say(out, "; later messages overtook earlier ones%s",
                     facts->lateness.by_flag
                         ? ", and a WRITE the size of a flag overtook the data before it"
                         : "");
        roce_say(out, ".");
        return;
    }
    roce_say(out, "PSN %u reached the responder late and drew a NAK, though nothing was lost",
             facts->psn);
    say_resends(out, facts);
    roce_say(out, ".");
}

static const char *timeout_reason(const struct roce_resend_facts *facts)
{
    static const char *const reasons[] = {
        [ROCE_COPY_UNKNOWN] = "the capture does not show what was lost",
        [ROCE_COPY_MISSING] = "it had not reached the capture point",
        [ROCE_COPY_DAMAGED] = "it had passed here with a bad ICRC",
        [ROCE_COPY_PASSED] = "it passed here, and no answer came back",
        [ROCE_COPY_ANSWERED] = "its answer had passed here, so that was lost or delayed further on",
        [ROCE_COPY_REPLY_MISSING] = "its response had not reached the capture point",
    };

    if (facts->answers_unseen)
        return "no answers to this QP are in the capture, so an RNR wait would look the same";
    return facts->drew_nak ? "the NAK for it, or the resend, was lost too" : reasons[facts->copy];
}

void roce_say_timeout(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_resend_facts *facts = &occurrence->facts.resend;

    roce_say(out, "the requester stood still for %s in %s at PSN %u (%s)",
             roce_duration_text(occurrence->cost.time_ns).text,
             roce_plural(occurrence->count, "ACK timeout").text, facts->psn, timeout_reason(facts));
    say_resends(out, facts);
    roce_say(out, ".");
}

void roce_say_unexplained_resend(struct roce_sentence *out,
                                 const struct roce_occurrence *occurrence)
{
    const struct roce_resend_facts *facts = &occurrence->facts.resend;

    roce_say(out, "the requester went back to PSN %u, %s", facts->psn,
             facts->naks_cut    ? "and the answers are cut too short to say why"
             : facts->bad_clock ? "with no NAK in the capture, after a wait that cannot be timed"
                                : "too soon for a timeout and with no NAK in the capture");
    say_resends(out, facts);
    roce_say(out, ".");
}

void roce_say_refusals(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_rnr_facts *facts = &occurrence->facts.rnr;

    if (facts->needs_no_receive)
        roce_say(out,
                 "the receiver held off %s at PSN %u, which takes no receive and so points to an "
                 "on-demand-paging fault,",
                 roce_opcode_name(facts->opcode), facts->psn);
    else
        roce_say(out, "the receiver had no buffer for PSN %u", facts->psn);
    roce_say(out, " and sent %s asking for %s%s",
             roce_plural(occurrence->cost.packets, "RNR NAK").text,
             roce_duration_text(facts->timer_ns).text, occurrence->cost.packets > 1 ? " each" : "");
    if (facts->waited_ns)
        roce_say(out, "; the sender waited %s in all", roce_duration_text(facts->waited_ns).text);
}

void roce_say_rnr(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say_refusals(out, occurrence);
    roce_say(out, ", and the message %s after %s.",
             occurrence->kind == ROCE_FINDING_RNR_RECOVERED ? "got through" : "was still waiting",
             roce_duration_text(occurrence->cost.time_ns).text);
}

void roce_say_incomplete_resend(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_resend_facts *facts = &occurrence->facts.resend;

    roce_say(out,
             "after %s NAK the requester resent %s, and in %s never %s, which the responder had "
             "discarded and so never received.",
             facts->after_rnr ? "an RNR" : "a sequence",
             roce_psns_text(facts->psn, facts->missing).text,
             roce_duration_text(occurrence->cost.time_ns).text,
             roce_psns_text(facts->psn + facts->missing, occurrence->cost.packets).text);
}
