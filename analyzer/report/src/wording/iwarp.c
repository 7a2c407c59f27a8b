/* Sentences about iWARP. */
#include "wording/sentences.h"

void roce_say_tcp_retransmission(struct roce_sentence *out,
                                 const struct roce_occurrence *occurrence)
{
    const struct roce_cost *cost = &occurrence->cost;
    const char *place =
        "the first copies had passed here, so they or their ACKs were lost or delayed further on";

    if (cost->packets == cost->resent_packets)
        place = "the first copies were lost before the capture point";
    else if (cost->packets)
        place = "some first copies were lost before the capture point";
    roce_say(out, "TCP sent %s (%s) again within %s; %s.",
             roce_plural(cost->resent_packets, "segment").text,
             roce_bytes_text(cost->resent_bytes).text, roce_duration_text(cost->time_ns).text,
             place);
}

void roce_say_bad_mpa_crc(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_crc_facts *facts = &occurrence->facts.crc;

    roce_say(out, "the FPDU that ends in frame %s has the CRC 0x%08x where 0x%08x is right.",
             roce_count_text(facts->frame).text, facts->seen, facts->expected);
}

void roce_say_mpa_framing(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    static const char *const faults[] = {
        [ROCE_MPA_FAULT_MARKER] = "has a marker that does not point to its start",
        [ROCE_MPA_FAULT_HEADER] = "has an impossible length or version",
    };

    roce_say(out, "the FPDU that begins in frame %s %s.",
             roce_count_text(occurrence->frames[0]).text, faults[occurrence->facts.mpa_fault]);
}

static struct roce_phrase named(const char *name, const char *what, unsigned number)
{
    return name ? roce_phrase("%s", name) : roce_phrase("%s %u", what, number);
}

void roce_say_terminate(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_terminate_facts *facts = &occurrence->facts.terminate;
    const struct roce_terminate *why = &facts->reason;
    const char *code = roce_terminate_code_name(why);

    roce_say(out,
             "a Terminate from %s ended the connection: ", roce_address_text(&facts->sender).text);
    if (!facts->has_reason) {
        roce_say(out, "a reason that the capture does not hold.");
        return;
    }
    roce_say(out, "%s, %s", named(roce_terminate_layer_name(why->layer), "layer", why->layer).text,
             named(roce_terminate_type_name(why), "error type", why->type).text);
    if (code || why->code)
        roce_say(out, ", %s", named(code, "code", why->code).text);
    roce_say(out, ".");
}

void roce_say_stream_gap(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_stream_gap_facts *facts = &occurrence->facts.stream_gap;

    if (facts->missing_bytes)
        roce_say(out, "%s of the TCP stream never passed here%s",
                 roce_plural(facts->missing_bytes, "byte").text,
                 facts->unfollowed_bytes ? ", and " : "");
    if (facts->unfollowed_bytes)
        roce_say(out, "%s could not be followed as FPDUs",
                 roce_plural(facts->unfollowed_bytes, "byte").text);
    roce_say(out, "; messages that ended there are not counted%s.",
             facts->still_searching ? ", and no later FPDU was found" : "");
}
