/* What an adapter counted, and why a capture may show something else. */
#include "report/nics.h"

#include "wording/counted.h"

/* An adapter and a tap time a pause from different moments. */
#define TIMES_AGREE_PERCENT 90

static const struct {
    const char *key;
    const char *title;
    const char *noun; /* of one; NULL for a time */
} events[ROCE_NIC_EVENT_COUNT] = {
    [ROCE_NIC_NAKS_RECEIVED] = {"naks_received", "Sequence NAKs received", "sequence NAK"},
    [ROCE_NIC_IMPLIED_NAKS] = {"implied_naks", "Implied NAKs", "implied NAK"},
    [ROCE_NIC_TIMEOUTS] = {"timeouts", "Timeouts", "timeout"},
    [ROCE_NIC_RESEND_ROUNDS] = {"resend_rounds", "Rounds of resends", "resend round"},
    [ROCE_NIC_RETRIES_EXCEEDED] = {"retries_exceeded", "Out of retries", "failed QP"},
    [ROCE_NIC_RNR_RECEIVED] = {"rnr_received", "RNR NAKs received", "RNR NAK"},
    [ROCE_NIC_RNR_EXCEEDED] = {"rnr_exceeded", "Out of RNR retries", "failed QP"},
    [ROCE_NIC_FATAL_NAKS] = {"fatal_naks", "Fatal NAKs received", "fatal NAK"},
    [ROCE_NIC_CNPS_RECEIVED] = {"cnps_received", "CNPs received", "CNP"},
    [ROCE_NIC_CNPS_IGNORED] = {"cnps_ignored", "CNPs ignored", "ignored CNP"},
    [ROCE_NIC_GAPS] = {"sequence_errors", "Sequence errors", "sequence error"},
    [ROCE_NIC_DUPLICATES] = {"duplicates", "Duplicate requests", "duplicate request"},
    [ROCE_NIC_RNR_SENT] = {"rnr_sent", "RNR NAKs sent", "RNR NAK"},
    [ROCE_NIC_MARKS] = {"ce_marks", "CE marks received", "CE mark"},
    [ROCE_NIC_CNPS_SENT] = {"cnps_sent", "CNPs sent", "CNP"},
    [ROCE_NIC_BAD_ICRC] = {"bad_icrc", "Bad ICRCs", "bad ICRC"},
    [ROCE_NIC_FCS_ERRORS] = {"fcs_errors", "FCS errors", "FCS error"},
    [ROCE_NIC_DISCARDS] = {"discards", "Discards", "discard"},
    [ROCE_NIC_LINK_DOWNS] = {"link_downs", "Link went down", "link failure"},
    [ROCE_NIC_STALLS] = {"stalls", "Stalls", "stall"},
    [ROCE_NIC_PAUSES_SENT] = {"pauses_sent", "Pause frames sent", "pause frame"},
    [ROCE_NIC_PAUSING_NS] = {"pausing_ns", "Time pausing its link", NULL},
    [ROCE_NIC_PAUSES_RECEIVED] = {"pauses_received", "Pause frames received", "pause frame"},
    [ROCE_NIC_PAUSED_NS] = {"paused_ns", "Time paused", NULL},
    [ROCE_NIC_WRITES_RECEIVED] = {"writes_received", "WRITEs received", "WRITE"},
    [ROCE_NIC_PACKETS_SENT] = {"packets_sent", "Packets sent", "packet"},
    [ROCE_NIC_PACKETS_RECEIVED] = {"packets_received", "Packets received", "packet"},
};

const char *roce_nic_event_key(enum roce_nic_event event)
{
    return events[event].key;
}

const char *roce_nic_event_title(enum roce_nic_event event)
{
    return events[event].title;
}

const char *roce_coverage_key(enum roce_coverage coverage)
{
    static const char *const keys[] = {
        [ROCE_COVERAGE_SAMPLED] = "sampled",
        [ROCE_COVERAGE_APART] = "apart",
        [ROCE_COVERAGE_UNDATED] = "undated",
        [ROCE_COVERAGE_DUMPS_LONGER] = "dumps-longer",
        [ROCE_COVERAGE_CAPTURE_LONGER] = "capture-longer",
        [ROCE_COVERAGE_SAME] = "same",
    };
    return keys[coverage];
}

struct roce_text roce_nic_value_text(enum roce_nic_event event, int64_t value)
{
    return value < 0 || (value && !events[event].noun) ? roce_duration_text(value)
                                                       : roce_count_text((uint64_t)value);
}

struct roce_phrase roce_nic_amount_text(enum roce_nic_event event, uint64_t value)
{
    return events[event].noun
               ? roce_plural(value, events[event].noun)
               : roce_phrase("%s of pauses", roce_duration_text((int64_t)value).text);
}

struct roce_phrase roce_nic_name(const struct roce_nic_view *view)
{
    const struct roce_nic *nic = view->nic;
    const char *machine = *nic->hostname ? nic->hostname : nic->name;
    const char *device = *nic->device ? nic->device : nic->interface;

    if (view->has_host)
        return roce_phrase("%s", roce_address_text(&view->host).text);
    if (!*machine)
        return roce_phrase("%s", *device ? device : "the host");
    return nic->has_siblings && *device ? roce_phrase("%s:%s", machine, device)
                                        : roce_phrase("%s", machine);
}

int roce_nic_agrees(const struct roce_nic_view *view, enum roce_nic_event event)
{
    const int64_t counted = view->nic->counts[event];
    const int64_t seen = view->seen[event];

    if (counted < 0 || seen < 0)
        return ROCE_UNKNOWN;
    if (events[event].noun)
        return counted == seen;
    return (double)ROCE_MIN(counted, seen) * 100 >=
           (double)ROCE_MAX(counted, seen) * TIMES_AGREE_PERCENT;
}

static bool is_of_pauses(enum roce_nic_event event)
{
    return event >= ROCE_NIC_PAUSES_SENT && event <= ROCE_NIC_PAUSED_NS;
}

static const char *why_unseen(const struct roce_nic_view *view, enum roce_nic_event event)
{
    if (view->coverage == ROCE_COVERAGE_SAMPLED)
        return "the capture is only a sample";
    if (is_of_pauses(event))
        return !view->is_tapped                        ? "no capture is of its link"
               : view->seen[ROCE_NIC_PAUSES_SENT] >= 0 ? "needs --link-speed"
                                                       : "the capture hides pause frames";
    return "a capture cannot tell";
}

/* Only rxe counts rounds of resends. */
static const char *quirk_of_rxe(const struct roce_nic_view *view, enum roce_nic_event event)
{
    const bool counts_more = view->nic->counts[event] > view->seen[event];

    if (view->nic->counts[ROCE_NIC_RESEND_ROUNDS] < 0 || view->coverage != ROCE_COVERAGE_SAME)
        return NULL;
    if (event == ROCE_NIC_RESEND_ROUNDS)
        return counts_more ? "rxe also counts READs asked again"
                           : "rxe makes one round of several NAKs";
    return event == ROCE_NIC_NAKS_RECEIVED && !counts_more ? "rxe omits NAKs that ack nothing new"
                                                           : NULL;
}

static const char *why_more_counted(const struct roce_fabric *fabric,
                                    const struct roce_nic_view *view, enum roce_nic_event event)
{
    const struct roce_capture_counts *capture = &fabric->snapshot->capture;
    const uint64_t excess = (uint64_t)(view->nic->counts[event] - view->seen[event]);

    if ((event == ROCE_NIC_TIMEOUTS || event == ROCE_NIC_RESEND_ROUNDS) &&
        excess == roce_nic_count(view->nic, ROCE_NIC_RETRIES_EXCEEDED))
        return "the last timeout resends nothing";
    if (event >= ROCE_NIC_PACKETS_SENT && excess <= fabric->snapshot->totals.management_packets)
        return "it counts CM's packets too";
    if (view->coverage == ROCE_COVERAGE_DUMPS_LONGER)
        return "the dumps span more than the capture";
    if (capture->dropped_packets || capture->mirror_drops)
        return "the capture dropped packets";
    if (!view->is_tapped)
        return event == ROCE_NIC_MARKS || event == ROCE_NIC_BAD_ICRC
                   ? "it may happen after the capture point"
                   : "some may not pass the capture point";
    if (event == ROCE_NIC_GAPS)
        return "it may count packets, not gaps";
    return view->coverage == ROCE_COVERAGE_UNDATED ? "the dumps may span more"
                                                   : "the capture missed some";
}

static const char *why_more_seen(const struct roce_nic_view *view, enum roce_nic_event event)
{
    if (view->nic->was_reset)
        return "its counters were reset";
    if (view->coverage == ROCE_COVERAGE_CAPTURE_LONGER)
        return "the capture spans more than the dumps";
    if (event == ROCE_NIC_RETRIES_EXCEEDED || event == ROCE_NIC_RNR_EXCEEDED)
        return "it may still have been retrying";
    if (event == ROCE_NIC_MARKS)
        return "it may not count marked ACKs";
    if (!view->is_tapped)
        return "some may be lost after the point";
    return view->coverage == ROCE_COVERAGE_UNDATED ? "the capture may span more"
                                                   : "some may be lost on its own link";
}

const char *roce_nic_remark(const struct roce_fabric *fabric, const struct roce_nic_view *view,
                            enum roce_nic_event event)
{
    const int64_t counted = view->nic->counts[event];

    if (view->coverage == ROCE_COVERAGE_NONE || counted < 0 || roce_nic_agrees(view, event) == 1)
        return NULL;
    if (view->seen[event] < 0)
        return counted ? why_unseen(view, event) : NULL;
    if (view->coverage == ROCE_COVERAGE_APART)
        return "they are of different times";
    if (quirk_of_rxe(view, event))
        return quirk_of_rxe(view, event);
    return counted > view->seen[event] ? why_more_counted(fabric, view, event)
                                       : why_more_seen(view, event);
}

bool roce_nic_has_event(const struct roce_nic_view *view, enum roce_nic_event event)
{
    const struct roce_nic *nic = view->nic;

    if (nic->counts[event] < 0)
        return nic->totals[event] > 0;
    return nic->counts[event] > 0 || view->seen[event] > 0;
}

uint64_t roce_nic_score(const struct roce_fabric *fabric, const struct roce_nic_view *view)
{
    uint64_t score = 0;

    for (size_t i = 0; i < fabric->cause_count && !score; i++)
        if (fabric->causes[i].counted.nic == view)
            score = (uint64_t)(fabric->cause_count - i) << 32;
    for (enum roce_nic_event event = 0; event < ROCE_NIC_FIRST_WORK; event++) {
        if (roce_nic_has_event(view, event))
            score += view->nic->counts[event] < 0 ? 1U : roce_is_of_ecn(event) ? 1U << 8 : 1U << 16;
    }
    return score;
}
