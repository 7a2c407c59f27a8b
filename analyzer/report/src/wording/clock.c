/* Sentences about a capture's clock and its snap length. */
#include "engine/trust.h"
#include "wording/sentences.h"

struct roce_text roce_measured_text(int64_t ns)
{
    return ns < 0 ? (struct roce_text){"an unknown time"} : roce_duration_text(ns);
}

static struct roce_text size_text(const struct roce_occurrence *occurrence)
{
    int64_t ns = occurrence->facts.clock.size_ns;

    return roce_duration_text(ns < 0 ? -ns : ns);
}

static void say_repeats(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    if (occurrence->count > 1)
        roce_say(out, ", the first of %s such places", roce_count_text(occurrence->count).text);
}

static void say_unmended(struct roce_sentence *out)
{
    roce_say(out, "That takes a second reading to put right, which was not possible here. So "
                  "resends, losses and all times are not judged, and connections and completed "
                  "work may be miscounted.");
}

void roce_say_clock_offset(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out,
             "The two directions were stamped by clocks about %s apart, to judge by the "
             "requests and their answers. ",
             size_text(occurrence).text);
    if (occurrence->facts.clock.mended)
        roce_say(out, "The earlier one was moved up and the frames were numbered in that order, so "
                      "counts and findings hold, but latency cannot be known.");
    else
        say_unmended(out);
}

void roce_say_clock_order(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out, "The capture goes back by %s to earlier traffic", size_text(occurrence).text);
    say_repeats(out, occurrence);
    roce_say(out, ", as when files are appended out of order. ");
    if (occurrence->facts.clock.mended)
        roce_say(out, "It was analysed in order of time, so the results hold. Other frame numbers "
                      "in this report count in that order, as they do after reordercap.");
    else
        say_unmended(out);
}

void roce_say_clock_coarse(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    if (occurrence->facts.clock.size_ns == ROCE_ENDLESS_TICK)
        roce_say(out, "All packets have the same timestamp, so nothing can be timed.");
    else
        roce_say(out,
                 "Timestamps move in steps of %s, which is too coarse to time round trips, pauses "
                 "or any wait shorter than that.",
                 size_text(occurrence).text);
}

void roce_say_clock_step(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    bool forward = occurrence->facts.clock.size_ns > 0;

    roce_say(out, "Time leaps %s by %s while the traffic carries straight on",
             forward ? "ahead" : "back", size_text(occurrence).text);
    say_repeats(out, occurrence);
    roce_say(out, occurrence->facts.clock.mended
                      ? ". The capture's clock was set. Later times were moved to close the leap, "
                        "so a time that spans it may be too short."
                      : ". Either the capture's clock was set, or the whole link stood still for "
                        "that long and nothing was resent. The packets cannot tell which, so the "
                        "times are left as they are, and latency and rates are not given.");
}

void roce_say_clock_stray(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    roce_say(out, "A timestamp lies %s %s those around it", size_text(occurrence).text,
             occurrence->facts.clock.size_ns > 0 ? "after" : "before");
    say_repeats(out, occurrence);
    roce_say(out, occurrence->facts.clock.mended
                      ? ". Such a frame was given its neighbour's time, so the results hold."
                      : ". That is too many to trust the rest, so nothing is timed.");
}

void roce_say_short_snaplen(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_cut_facts *cut = &occurrence->facts.cut;

    roce_say(out, "The capture cut %s short inside the headers.",
             roce_plural(occurrence->count, "packet").text);
    if (cut->bth)
        roce_say(out, " %s had no whole BTH, and could not be analysed at all.",
                 roce_count_text(cut->bth).text);
    if (cut->syndrome)
        roce_say(out,
                 " %s lost the AETH that tells an ACK from a NAK, so NAKs and the cause of most "
                 "resends are unknown, and a refused message may count as completed.",
                 roce_count_text(cut->syndrome).text);
    if (cut->rest)
        roce_say(out, " %s lost a key, a length, an MSN or the like, which goes unchecked.",
                 roce_count_text(cut->rest).text);
}
