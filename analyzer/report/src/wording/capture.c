/* Sentences about what the capture dropped, doubled or left out. */
#include "wording/sentences.h"

void roce_say_capture_gap(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out,
             "%s arrived, as later packets prove, without being seen here; the capture missed "
             "them, and the network did not lose them.",
             roce_plural(occurrence->count, "PSN").text);
}

void roce_say_sequence_gap(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_gap_facts *facts = &occurrence->facts.gap;

    roce_say(out, "%s never passed here, and %s to say who lost %s%s.",
             facts->located ? roce_psns_text(facts->psn, occurrence->count).text
                            : roce_plural(occurrence->count, "PSN").text,
             facts->reliable ? "the capture has no ACK or resend" : "UC has no ACKs",
             occurrence->count == 1 ? "it" : "them",
             facts->capture_drops ? "; the capture is known to drop packets" : "");
}

void roce_say_one_direction(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_one_direction_facts *facts = &occurrence->facts.one_direction;

    if (facts->iwarp) {
        roce_say(out,
                 "the capture has %s in this direction and not even a TCP ACK in the other, so "
                 "this end's READs and the other end's messages are unknown.",
                 roce_plural(occurrence->cost.packets, "iWARP segment").text);
        return;
    }
    roce_say(out, "the capture has %s in this direction",
             roce_plural(occurrence->cost.packets, "packet").text);
    if (facts->naks)
        roce_say(out, ", with %s,", roce_plural(facts->naks, "NAK").text);
    roce_say(out, " and none in the other, so completed work, latency and the place of any loss "
                  "are unknown.");
}

static struct roce_text share_text(const struct roce_occurrence *occurrence)
{
    return roce_share_text(occurrence->count, occurrence->facts.share.out_of);
}

void roce_say_duplicates(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out,
             "%s of %s (%s) repeated an earlier one exactly; each is counted once, and none as a "
             "resend.",
             roce_count_text(occurrence->count).text,
             roce_plural(occurrence->facts.share.out_of, "RDMA packet").text,
             share_text(occurrence).text);
}

void roce_say_capture_drops(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out, "By its own count the capture dropped %s, %s of those offered.",
             roce_plural(occurrence->count, "packet").text, share_text(occurrence).text);
}

void roce_say_mirror_drops(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out, "The mirror's sequence numbers show that %s (%s) never reached the capture.",
             roce_plural(occurrence->count, "mirrored packet").text, share_text(occurrence).text);
}
