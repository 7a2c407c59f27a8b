/* Sentences about storage commands that failed, were left open or were slow. */
#include "dissector/nvme.h"
#include "wording/sentences.h"

#define STATUS_TYPE_SHIFT 8

static void say_command(struct roce_sentence *out, const struct roce_nvme_facts *facts)
{
    const char *name = roce_nvme_command_name(facts->opcode, facts->fabrics_type, facts->admin);

    if (!facts->has_command) {
        roce_say(out, "NVMe command %u", facts->id);
        return;
    }
    roce_say(out, "NVMe %s", name ? name : roce_phrase("opcode 0x%02x", facts->opcode).text);
    if (facts->length)
        roce_say(out, " of %s", roce_bytes_text(facts->length).text);
    roce_say(out, " (command %u%s)", facts->id,
             facts->queue < 0 ? "" : roce_phrase(" on queue %d", facts->queue).text);
}

/* What the network did while the command was open, as the end of a sentence. */
static void say_meanwhile(struct roce_sentence *out, const struct roce_nvme_facts *facts)
{
    static const char *const hindrances[] = {
        [ROCE_MEANWHILE_FATAL] = "a fatal transport error",
        [ROCE_MEANWHILE_RNR] = "an RNR NAK",
        [ROCE_MEANWHILE_LOSS] = "a loss or resend",
    };

    if (!facts->has_command)
        roce_say(out, "; the command itself is not in the capture.");
    else if (facts->meanwhile == ROCE_MEANWHILE_NOTHING)
        roce_say(out, "; no loss, RNR or pause was seen meanwhile, which points to the target.");
    else if (facts->meanwhile == ROCE_MEANWHILE_CAPTURE_GAP)
        roce_say(out, "; the capture lacks packets, and the completion may be among them.");
    else if (facts->meanwhile == ROCE_MEANWHILE_PAUSE)
        roce_say(out, "; meanwhile its priority was paused for %s.",
                 roce_duration_text(facts->paused_ns).text);
    else
        roce_say(out, "; meanwhile the connection had %s (frame %s).", hindrances[facts->meanwhile],
                 roce_count_text(facts->meanwhile_frame).text);
}

void roce_say_nvme_error(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_nvme_facts *facts = &occurrence->facts.nvme;
    const char *name = roce_nvme_status_name(facts->status, facts->has_command ? facts->opcode
                                                                               : ROCE_NVME_OP_READ);

    say_command(out, facts);
    roce_say(out, " failed with %s (type %u, code 0x%02x%s)",
             name ? roce_phrase("\"%s\"", name).text : "an unknown status",
             facts->status >> STATUS_TYPE_SHIFT, facts->status & 0xFF,
             facts->do_not_retry ? ", do not retry" : "");
    say_meanwhile(out, facts);
}

void roce_say_nvme_unanswered(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_nvme_facts *facts = &occurrence->facts.nvme;

    say_command(out, facts);
    roce_say(out, " was %s after %s", facts->completed ? "completed only" : "still open",
             roce_duration_text(occurrence->cost.time_ns).text);
    if (occurrence->count > 1)
        roce_say(out, ", and so %s %s", occurrence->count == 2 ? "was" : "were",
                 roce_plural(occurrence->count - 1, "later command").text);
    say_meanwhile(out, facts);
}

static void say_slow_commands(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_tail_facts *tail = &occurrence->facts.tail;
    const char *protocol = roce_protocol_name(tail->worst.operation.protocol);
    struct roce_text worst = roce_duration_text(roce_command_latency(&tail->worst));

    roce_say(out, "%s of %s %s %ss (%s) took ", roce_count_text(occurrence->count).text,
             roce_count_text(tail->commands).text, protocol ? protocol : "storage",
             roce_command_kind_name(tail->worst.kind),
             roce_share_text(occurrence->count, tail->commands).text);
    if (occurrence->count > 1)
        roce_say(out, "%s on average and up to ",
                 roce_duration_text(
                     (int64_t)((double)occurrence->cost.time_ns / (double)occurrence->count))
                     .text);
    roce_say(out, "%s, where the median is %s. For %s of that time, ", worst.text,
             roce_duration_text(tail->usual_ns).text,
             roce_share_text((uint64_t)tail->side_ns, (uint64_t)occurrence->cost.time_ns).text);
}

void roce_say_slow_target(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    say_slow_commands(out, occurrence);
    roce_say(out, "%s",
             occurrence->facts.tail.near_target
                 ? "the target had the command and sent nothing for it, as a capture next to it "
                   "shows."
                 : "the target had the command, and served later ones or took none.");
}

void roce_say_slow_network(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    say_slow_commands(out, occurrence);
    roce_say(out, "%s",
             occurrence->facts.tail.quick_at_target
                 ? "nothing passed here, and yet no command was slow at a point nearer to the "
                   "target."
                 : "packets were on their way: unacknowledged, being resent or paused.");
}

void roce_say_slow_storage(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    say_slow_commands(out, occurrence);
    roce_say(out, "%s",
             occurrence->facts.tail.near_target
                 ? "the capture cannot tell whose it was: it lacks some of the data, or the host "
                   "had no receive posted."
                 : "nothing came from the target. This capture cannot tell a target that stalled "
                   "from packets that were lost or held up before they got here.");
}

void roce_advise_slow_storage(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    struct roce_text target = roce_address_text(&occurrence->destination);

    if (occurrence->facts.tail.near_target)
        roce_say(out, "Deal with the capture's gaps or the connection's RNR NAKs first.");
    else
        roce_say(out,
                 "Capture at %s too, and give both files to one report. Or read its adapter's "
                 "counters: if local_ack_timeout_err, roce_adp_retrans or the pauses rise with the "
                 "slow commands, it is the network, and otherwise the target.",
                 target.text);
}
