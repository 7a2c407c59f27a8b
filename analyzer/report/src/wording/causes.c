/* A cause's heading: what and where it is, and what it cost. */
#include "wording/cause_subject.h"

#define NAMED_HOSTS 4

void roce_say_hosts(struct roce_sentence *out, const struct roce_host_list *list)
{
    uint32_t named =
        list->total > NAMED_HOSTS ? ROCE_MIN(NAMED_HOSTS - 1, list->count) : list->count;

    for (uint32_t i = 0; i < named; i++)
        roce_say(out, "%s%s",
                 !i                     ? ""
                 : i + 1 == list->total ? " and "
                                        : ", ",
                 roce_address_text(&list->addresses[i]).text);
    if (named < list->total)
        roce_say(out, " and %s", roce_plural(list->total - named, "other host").text);
}

static void say_place(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_cause *cause = it->cause;

    if (cause->has_host || cause->counted.is_culprit)
        roce_say(out, "%s %s", cause->kind == ROCE_CAUSE_CNP_IGNORED ? "by" : "at", it->host.text);
    else if (cause->counted.is_basis)
        return;
    else if (is_between_links(it))
        roce_say(out, "between points %s and %s", point_name(it, 0), point_name(it, 1));
    else if (*cause->port)
        roce_say(out, "at switch port %s", cause->port);
    else if (cause->point_count == 2)
        roce_say(out, "on the way from %s to %s", point_name(it, 0), point_name(it, 1));
    else if (cause->point_count)
        roce_say(out, "%s %s",
                 !it->evidence->between   ? "at"
                 : it->evidence->outbound ? "after"
                                          : "before",
                 point_text(it).text);
    else if (cause->kind != ROCE_CAUSE_FINDING && cause->kind != ROCE_CAUSE_HANG)
        roce_say(out, "in the fabric");
}

static const char *const titles[ROCE_CAUSE_KIND_COUNT] = {
    [ROCE_CAUSE_DEAD_HOST] = "Dead host",
    [ROCE_CAUSE_DEAD_LINK] = "Dead link",
    [ROCE_CAUSE_PFC_STORM] = "Pause storm",
    [ROCE_CAUSE_QOS_MISMATCH] = "Traffic in a lossy class",
    [ROCE_CAUSE_CNP_IGNORED] = "CNPs are ignored",
    [ROCE_CAUSE_LOSSY_LINK] = "Lossy link",
    [ROCE_CAUSE_SLOW_LINK] = "Slow link",
    [ROCE_CAUSE_SLOW_RECEIVER] = "Slow receiver",
    [ROCE_CAUSE_ECMP_COLLISION] = "ECMP collision",
    [ROCE_CAUSE_INCAST] = "Incast",
    [ROCE_CAUSE_STRAGGLER] = "Straggler",
    [ROCE_CAUSE_HANG] = "Hung job",
};

struct roce_phrase roce_cause_title(const struct roce_fabric *fabric,
                                    const struct roce_cause *cause)
{
    struct subject subject = subject_of(fabric, cause);

    if (cause->counted.is_basis && roce_counted_title(cause))
        return roce_phrase("%s", roce_counted_title(cause));
    if (cause->kind == ROCE_CAUSE_FINDING)
        return roce_finding_heading(own_finding(&subject));
    if (cause->kind == ROCE_CAUSE_LOSSY_LINK && cause->severity == ROCE_SEVERITY_INFO)
        return roce_phrase("%s",
                           cause->evidence.events == 1 ? "A lost packet" : "Packets went missing");
    if (roce_cause_is_of_job(cause) && cause->severity == ROCE_SEVERITY_INFO)
        return roce_phrase("%s", cause->kind == ROCE_CAUSE_HANG ? "A job waits" : "Late entry");
    if (may_be_overflow(&subject))
        return roce_phrase("Packet loss");
    if (cause->evidence.between && cause->kind == ROCE_CAUSE_SLOW_LINK)
        return roce_phrase("Slow or shared link");
    if (cause->evidence.between && cause->kind == ROCE_CAUSE_PFC_STORM)
        return roce_phrase("Stalled traffic");
    return roce_phrase("%s", titles[cause->kind]);
}

struct roce_sentence roce_cause_place(const struct roce_fabric *fabric,
                                      const struct roce_cause *cause)
{
    return written(say_place, fabric, cause);
}

struct roce_sentence roce_cause_cost(const struct roce_cause *cause)
{
    const struct roce_cost *cost = &cause->cost;
    struct roce_sentence sentence = {""};
    uint32_t connections = cause->connection_total;

    if (roce_cause_is_of_job(cause))
        return roce_job_cost(cause);
    if (cost->time_ns > 0)
        roce_say(&sentence, "%s of waiting", roce_duration_text(cost->time_ns).text);
    if (cost->time_ns > 0 && (connections > 1 || cause->bystanders.total))
        roce_say(&sentence, ", summed over the connections");
    if (cost->resent_packets)
        roce_say(&sentence, "%s%s sent again", cost->time_ns > 0 ? "; " : "",
                 roce_resent_text(cost->resent_packets, cost->resent_bytes).text);
    return sentence;
}
