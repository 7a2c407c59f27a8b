#include "watch.h"

#include <sys/eventfd.h>

#include "base/time.h"
#include "report/wording.h"

#define MINUTE (60 * ROCE_SECOND)

/* A minute's lines may come at once. */
static bool admit(struct allowance *allowance, unsigned lines_per_minute, int64_t now_ns)
{
    int64_t spent_until_ns =
        ROCE_MAX(allowance->spent_until_ns, now_ns) + MINUTE / lines_per_minute;
    if (spent_until_ns > now_ns + MINUTE)
        return false;
    allowance->spent_until_ns = spent_until_ns;
    return true;
}

void roce_watch_hear(struct watch *watch, const struct roce_occurrence *occurrence)
{
    struct allowance *allowance = &watch->allowances[occurrence->kind][occurrence->severity];
    int64_t now_ns = roce_steady_time();

    if (watch->inbox_count < INBOX_SLOTS && admit(allowance, watch->lines_per_minute, now_ns)) {
        if (watch->inbox_count == 0)
            eventfd_write(watch->wake_fd, 1);
        watch->inbox[watch->inbox_count++] = *occurrence;
        return;
    }
    if (allowance->suppressed == 0)
        allowance->summary_due_ns = now_ns + MINUTE;
    allowance->suppressed += occurrence->count;
}

static uint64_t take_suppressed(struct allowance *allowance, int64_t now_ns)
{
    uint64_t count = now_ns >= allowance->summary_due_ns ? allowance->suppressed : 0;
    allowance->suppressed -= count;
    return count;
}

static void tell_suppressed(struct watch *watch, unsigned kind, unsigned severity, uint64_t count)
{
    if (count == 0)
        return;
    struct roce_occurrence summary = {.kind = kind, .severity = severity, .count = count};
    watch->tell(watch->context, &(struct news){NEWS_SUPPRESSED, &summary, NULL, NULL});
}

void roce_watch_collect(struct watch *watch, struct roce_session *session, bool last)
{
    uint64_t suppressed[ROCE_FINDING_KIND_COUNT][SEVERITIES];
    int64_t now_ns = last ? INT64_MAX : roce_steady_time();
    eventfd_t wakes;

    eventfd_read(watch->wake_fd, &wakes);
    roce_session_lock(session);
    size_t count = watch->inbox_count;
    memcpy(watch->taken, watch->inbox, count * sizeof *watch->taken);
    watch->inbox_count = 0;
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        for (unsigned severity = 0; severity < SEVERITIES; severity++)
            suppressed[kind][severity] =
                take_suppressed(&watch->allowances[kind][severity], now_ns);
    roce_session_unlock(session);

    for (size_t i = 0; i < count; i++) {
        struct roce_sentence detail = roce_occurrence_detail(&watch->taken[i]);
        watch->tell(watch->context,
                    &(struct news){NEWS_ENDED, &watch->taken[i], NULL, detail.text});
    }
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        for (unsigned severity = 0; severity < SEVERITIES; severity++)
            tell_suppressed(watch, kind, severity, suppressed[kind][severity]);
}

/* A finding keeps only its first occurrences, so later growth may be of no known place. */
static struct roce_occurrence what_is_new(const struct roce_finding *finding, int64_t since_ns,
                                          struct roce_sentence *detail)
{
    for (size_t i = finding->occurrence_count; i-- > 0;) {
        if (finding->occurrences[i].time_ns >= since_ns) {
            *detail = roce_occurrence_detail(&finding->occurrences[i]);
            return finding->occurrences[i];
        }
    }
    snprintf(detail->text, sizeof detail->text, "%s, again.", roce_finding_heading(finding).text);
    return (struct roce_occurrence){
        .kind = finding->kind, .time_ns = since_ns, .cost.time_ns = ROCE_UNKNOWN};
}

static void tell_growth(struct watch *watch, const struct roce_view *view,
                        const struct roce_finding *finding, uint64_t level, bool last)
{
    struct growth *growth = &watch->growths[finding->kind];
    int64_t now_ns = roce_steady_time();
    bool has_grown = level > growth->reported && (last || now_ns >= growth->repeat_due_ns);
    if (level == 0 || !(has_grown || finding->severity > growth->severity))
        return;

    struct roce_sentence detail;
    struct roce_occurrence occurrence = what_is_new(finding, growth->reported_at_ns, &detail);
    occurrence.severity = finding->severity;
    occurrence.count = level - growth->reported;
    watch->tell(watch->context, &(struct news){NEWS_ONGOING, &occurrence, finding, detail.text});

    growth->reported = level;
    growth->severity = finding->severity;
    growth->repeat_due_ns = now_ns + MINUTE;
    growth->reported_at_ns = ROCE_MAX(view->status.now_ns, occurrence.time_ns + 1);
}

/*
 * A view may catch a loss in the midst of its recovery, and judge it on half of the evidence. So
 * only what two views in a row both show is believed.
 */
static void follow_kind(struct watch *watch, const struct roce_view *view, unsigned kind,
                        const struct roce_finding *finding, bool last)
{
    struct growth *growth = &watch->growths[kind];
    uint64_t open = finding ? finding->count : 0;
    for (unsigned severity = 0; severity < SEVERITIES; severity++)
        open -= ROCE_MIN(open, view->ended[kind][severity]);

    uint64_t level = last ? open : ROCE_MIN(open, growth->open);
    growth->open = open;
    growth->reported = ROCE_MIN(growth->reported, level);
    for (unsigned severity = 0; severity < SEVERITIES; severity++) {
        uint64_t count = view->ended[kind][severity];
        count += finding && finding->severity == severity ? level : 0;
        watch->counts[kind][severity] = ROCE_MAX(watch->counts[kind][severity], count);
    }
    if (finding)
        tell_growth(watch, view, finding, level, last);
}

void roce_watch_look(struct watch *watch, const struct roce_view *view, bool last)
{
    const struct roce_finding *by_kind[ROCE_FINDING_KIND_COUNT] = {0};
    const struct roce_snapshot *snapshot = view->fabric ? view->fabric->snapshot : view->snapshot;

    for (size_t i = 0; i < snapshot->finding_count; i++)
        by_kind[snapshot->findings[i].kind] = &snapshot->findings[i];
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        follow_kind(watch, view, kind, by_kind[kind], last);
}
