/* Putting a finding's sentences together from its row of the table. */
#include <stdarg.h>
#include <stdio.h>

#include "wording/table.h"

void roce_say(struct roce_sentence *sentence, const char *format, ...)
{
    size_t used = strlen(sentence->text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(sentence->text + used, sizeof sentence->text - used, format, arguments);
    va_end(arguments);
}

struct roce_phrase roce_resent_text(uint64_t packets, uint64_t bytes)
{
    if (!bytes)
        return roce_plural(packets, "packet");
    return roce_phrase("%s (%s of data)", roce_plural(packets, "packet").text,
                       roce_bytes_text(bytes).text);
}

const char *roce_finding_title(enum roce_finding_kind kind)
{
    return roce_wordings[kind].title;
}

static struct roce_phrase heading(enum roce_finding_kind kind,
                                  const struct roce_occurrence *occurrence)
{
    const struct wording *wording = &roce_wordings[kind];

    if (wording->sentence != roce_say_retries ||
        occurrence->facts.retry.ending == ROCE_RETRY_GAVE_UP)
        return roce_phrase("%s", wording->title);
    return roce_phrase("Still retrying%s", strchr(wording->title, ':'));
}

struct roce_phrase roce_finding_heading(const struct roce_finding *finding)
{
    return heading(finding->kind, &finding->worst);
}

struct roce_phrase roce_occurrence_heading(const struct roce_occurrence *occurrence)
{
    return heading(occurrence->kind, occurrence);
}

const char *roce_finding_counters(enum roce_finding_kind kind)
{
    return roce_wordings[kind].counters;
}

struct roce_sentence roce_occurrence_advice(const struct roce_occurrence *occurrence)
{
    struct roce_sentence advice = {""};
    const struct wording *wording = &roce_wordings[occurrence->kind];

    if (wording->advise)
        wording->advise(&advice, occurrence);
    else
        roce_say(&advice, "%s", wording->advice);
    return advice;
}

struct roce_sentence roce_finding_advice(const struct roce_finding *finding)
{
    return roce_occurrence_advice(&finding->worst);
}

static void say_end(struct roce_sentence *out, const struct roce_address *address, int32_t qpn,
                    bool over_tcp)
{
    roce_say(out, "%s", roce_address_text(address).text);
    if (qpn != ROCE_UNKNOWN)
        roce_say(out, " %s %d", over_tcp ? "port" : "QP", qpn);
}

struct roce_sentence roce_occurrence_detail(const struct roce_occurrence *occurrence)
{
    const struct roce_traffic *traffic = &occurrence->traffic;
    struct roce_sentence detail = {""};

    if (occurrence->has_hosts) {
        say_end(&detail, &occurrence->source, traffic->source_qpn, traffic->over_tcp);
        roce_say(&detail, " -> ");
        say_end(&detail, &occurrence->destination, traffic->destination_qpn, traffic->over_tcp);
        roce_say(&detail, ": ");
    }
    roce_wordings[occurrence->kind].sentence(&detail, occurrence);
    return detail;
}

static void say_spread(struct roce_sentence *out, const struct roce_spread *spread)
{
    static const char *const ways[] = {[ROCE_SPREAD_TO] = "to",
                                       [ROCE_SPREAD_FROM] = "from",
                                       [ROCE_SPREAD_TO_OR_FROM] = "to or from"};
    struct roce_text host = roce_address_text(&spread->host);

    if (spread->shape == ROCE_SPREAD_ONE_WAY)
        roce_say(out, ", from %s to %s", host.text, roce_address_text(&spread->other).text);
    else if (spread->shape == ROCE_SPREAD_PAIR)
        roce_say(out, ", between %s and %s", host.text, roce_address_text(&spread->other).text);
    else if (spread->shape == ROCE_SPREAD_MANY)
        roce_say(out, ", spread over many hosts");
    else if (spread->shape != ROCE_SPREAD_NO_HOSTS)
        roce_say(out, ", %s %s %s",
                 spread->count == spread->out_of
                     ? "all"
                     : roce_share_text(spread->count, spread->out_of).text,
                 ways[spread->shape], host.text);
}

static void say_costs(struct roce_sentence *out, const struct summary_wording *wording,
                      const struct roce_cost *cost)
{
    const char *separator = ": ";

    if (wording->packets && cost->packets) {
        roce_say(out, "%s%s %s", separator, roce_count_text(cost->packets).text, wording->packets);
        separator = ", ";
    }
    if (cost->resent_packets) {
        roce_say(out, "%s%s sent again", separator,
                 roce_resent_text(cost->resent_packets, cost->resent_bytes).text);
        separator = ", ";
    }
    if (wording->time && cost->time_ns > 0)
        roce_say(out, "%s%s %s", separator, roce_duration_text(cost->time_ns).text, wording->time);
}

struct roce_sentence roce_finding_summary(const struct roce_finding *finding)
{
    const struct summary_wording *wording = &roce_wordings[finding->kind].summary;
    struct roce_sentence summary = {""};

    if (finding->occurrence_total == 1 || !wording->things)
        return roce_occurrence_detail(&finding->worst);
    roce_say(&summary, "%s %s", roce_count_text(finding->count).text, wording->things);
    if (finding->connection_total)
        roce_say(&summary, " on %s", roce_plural(finding->connection_total, "connection").text);
    say_spread(&summary, &finding->spread);
    say_costs(&summary, wording, &finding->cost);
    if (wording->quotes_worst)
        roce_say(&summary, "; for example, %s", roce_occurrence_detail(&finding->worst).text);
    else
        roce_say(&summary, ".");
    return summary;
}
