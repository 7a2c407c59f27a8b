/* Sentences about pauses, congestion and the classes that traffic is sent in. */
#include "dissector/pause.h"
#include "wording/sentences.h"

static void say_paused(struct roce_sentence *out, const struct roce_pause_facts *facts)
{
    roce_say(out, "%s", roce_mac_text(facts->mac).text);
    if (!facts->mac)
        roce_say(out, " on capture interface %u", facts->interface);
    if (facts->priority == ROCE_PRIORITY_ALL)
        roce_say(out, " paused the whole link");
    else
        roce_say(out, " paused priority %u", facts->priority);
}

void roce_say_storm(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_pause_facts *facts = &occurrence->facts.pause;

    say_paused(out, facts);
    roce_say(out, " for %s without a break, with %s.",
             roce_duration_text(occurrence->cost.time_ns).text,
             roce_plural(facts->run_xoffs, "XOFF frame").text);
}

void roce_say_pause(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_pause_facts *facts = &occurrence->facts.pause;
    int64_t paused_ns = occurrence->cost.time_ns;

    say_paused(out, facts);
    if (paused_ns != ROCE_UNKNOWN)
        roce_say(out,
                 " for %s in all (%s of the capture's %s, with %s; the longest pause was %s)%s%s.",
                 roce_duration_text(paused_ns).text,
                 roce_share_text((uint64_t)paused_ns, (uint64_t)facts->observed_ns).text,
                 roce_duration_text(facts->observed_ns).text,
                 roce_plural(occurrence->count, "XOFF frame").text,
                 roce_duration_text(facts->longest_ns).text,
                 facts->direction_known ? "" : ", and the capture does not show in which direction",
                 facts->obeyed ? "; the pauses were obeyed" : "");
    else if (facts->run_xoffs)
        roce_say(out,
                 " with %s over %s and no XON between them, which is a pause storm if the link "
                 "runs at %s or less; give --link-speed to be sure.",
                 roce_plural(facts->run_xoffs, "XOFF frame").text,
                 roce_duration_text(facts->longest_ns).text, roce_rate_text(facts->top_speed).text);
    else
        roce_say(out, " with %s of %s quanta in all; %s.",
                 roce_plural(occurrence->count, "XOFF frame").text,
                 roce_count_text(facts->quanta).text,
                 facts->bad_clock ? "the capture's clock cannot give their share of the time"
                                  : "--link-speed turns those into time");
}

void roce_say_pfc_ignored(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_pause_facts *facts = &occurrence->facts.pause;

    say_paused(out, facts);
    roce_say(out, ", but %s kept flowing%s, up to %s after the XOFF%s.",
             roce_plural(occurrence->count, "packet").text, facts->both_ways ? "" : " to it",
             roce_duration_text(facts->longest_ns).text,
             facts->both_ways
                 ? "; neither direction stopped, so the pause was ignored whichever way it pointed"
                 : "");
}

void roce_say_ecn_without_cnp(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_congestion_facts *facts = &occurrence->facts.congestion;

    roce_say(out, "%s of %s arrived marked CE, and the receiver was never seen to send a CNP.",
             roce_count_text(facts->marks).text, roce_plural(facts->packets, "packet").text);
}

void roce_say_congestion(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_congestion_facts *facts = &occurrence->facts.congestion;

    if (facts->only_cnps) {
        roce_say(out, "%s told the sender to slow down.", roce_plural(facts->cnps, "CNP").text);
        return;
    }
    roce_say(out, "%s of %s (%s) passed here marked CE, and %s came back",
             roce_count_text(facts->marks).text, roce_plural(facts->packets, "packet").text,
             roce_share_text(facts->marks, facts->packets).text,
             roce_plural(facts->cnps, "CNP").text);
    if (facts->notifies_others)
        roce_say(out,
                 " (the receiver does send CNPs to others, and may pace them for its whole port)");
    if (facts->cnp_delay_ns != ROCE_UNKNOWN)
        roce_say(out, ", %s after the mark on average",
                 roce_duration_text(facts->cnp_delay_ns).text);
    if (facts->rate_before_cnp != ROCE_UNKNOWN && facts->rate_after_cnp != ROCE_UNKNOWN)
        roce_say(out, "; it sent %s before the first CNP and %s after",
                 roce_rate_text(facts->rate_before_cnp).text,
                 roce_rate_text(facts->rate_after_cnp).text);
    roce_say(out, ".");
}

struct roce_phrase roce_class_text(enum roce_qos_field field, unsigned value)
{
    if (field == ROCE_QOS_ECT)
        return roce_phrase("ECN %s", value ? "on" : "off");
    return roce_phrase("%s %u", field == ROCE_QOS_DSCP ? "DSCP" : "PCP", value);
}

void roce_say_qos_peers(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_class_facts *facts = &occurrence->facts.qos_class;

    roce_say(out, "this QP sends with %s, while ",
             roce_class_text(facts->field, facts->value).text);
    if (facts->others)
        roce_say(out, "%s others send", roce_count_text(facts->others).text);
    else
        roce_say(out, "its other end sends");
    roce_say(out, " with %s.", roce_class_text(facts->field, facts->others_value).text);
}

static struct roce_phrase priorities_text(unsigned priorities)
{
    struct roce_phrase list = {""};

    if (!priorities)
        return roce_phrase("no priority");
    for (unsigned priority = 0; priority < ROCE_PRIORITIES; priority++) {
        if (priorities >> priority & 1)
            list = roce_phrase("%s%s%u", list.text, list.text[0] ? ", " : "", priority);
    }
    return roce_phrase("%s %s", priorities & (priorities - 1) ? "priorities" : "priority",
                       list.text);
}

void roce_say_unpaused(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_dcbx_facts *facts = &occurrence->facts.dcbx;

    roce_say(
        out,
        "this QP loses packets on priority %u, while the link pauses only %s, so %s not protected.",
        facts->qp_priority, priorities_text(facts->priorities).text,
        occurrence->severity == ROCE_SEVERITY_INFO
            ? "unless the ports give its DSCP such a priority, it is"
            : "it is");
}

void roce_say_lossy_class(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_lossy_class_facts *facts = &occurrence->facts.lossy_class;

    roce_say(out,
             "the %s that lose packets all send with %s, while the %s in other classes, chiefly "
             "%s, lose%s none.",
             roce_plural(facts->lossy, "QP").text, roce_class_text(facts->field, facts->value).text,
             facts->others == 1 ? "sender" : roce_plural(facts->others, "sender").text,
             roce_class_text(facts->field, facts->others_value).text,
             facts->others == 1 ? "s" : "");
}

static void say_announcement(struct roce_sentence *out, const struct roce_dcbx_facts *facts)
{
    roce_say(out, "%s announces %s for %s", roce_mac_text(facts->mac).text,
             facts->topic == ROCE_TOPIC_PFC ? "PFC" : "RoCE",
             priorities_text(facts->priorities).text);
}

void roce_say_qos_dcbx(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_dcbx_facts *facts = &occurrence->facts.dcbx;

    roce_say(out, "this QP sends on priority %u, but ", facts->qp_priority);
    say_announcement(out, facts);
    roce_say(out, ".");
}

void roce_say_qos_link_partners(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_dcbx_facts *facts = &occurrence->facts.dcbx;

    if (facts->topic == ROCE_TOPIC_ETS) {
        roce_say(out, "%s and its link partner %s announce different ETS classes or shares.",
                 roce_mac_text(facts->mac).text, roce_mac_text(facts->partner_mac).text);
        return;
    }
    say_announcement(out, facts);
    roce_say(out, ", but its link partner %s for %s.", roce_mac_text(facts->partner_mac).text,
             priorities_text(facts->partner_priorities).text);
}

void roce_say_low_entropy(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_entropy_facts *facts = &occurrence->facts.entropy;

    roce_say(out, "%s share %s (%u%s), so ECMP can spread them over at most %s.",
             roce_plural(occurrence->count, "QP").text,
             roce_plural(facts->port_count, "UDP source port").text, facts->first_port,
             facts->port_count > 1 ? " and others" : "",
             roce_plural(facts->port_count, "path").text);
}
