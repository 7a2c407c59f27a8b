#include "causes.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/time.h"

/* Between two looks: so many XOFFs, for so much of the time that its senders had work. */
#define RENEWED_XOFFS   10
#define RENEWED_PERCENT 10

/* What one look shows of a known cause. Several of a fabric's may be the same thing to fix. */
struct sight {
    const struct roce_cause *worst; /* or NULL */
    struct harm harm;
};

static uint64_t harm_of_finding(const struct roce_fabric *fabric, enum roce_finding_kind kind)
{
    for (size_t i = 0; i < fabric->snapshot->finding_count; i++) {
        const struct roce_finding *it = &fabric->snapshot->findings[i];
        if (it->kind == kind)
            return it->count + it->cost.packets + (uint64_t)ROCE_MAX(it->cost.time_ns, 0);
    }
    return 0;
}

/* Events count where there are any, since the cost also grows with later, healthy traffic. */
static uint64_t own_harm(const struct roce_fabric *fabric, const struct roce_cause *cause)
{
    if (cause->kind == ROCE_CAUSE_FINDING)
        return harm_of_finding(fabric, cause->finding);
    /* Only a job's last operations are kept, so its counts stop growing, and only time tells. */
    if (roce_cause_is_of_job(cause))
        return (uint64_t)(cause->job.last_ns / ROCE_MILLISECOND);
    if (cause->kind == ROCE_CAUSE_DEAD_HOST || cause->kind == ROCE_CAUSE_DEAD_LINK)
        return cause->evidence.events + cause->connection_total + cause->cost.resent_packets;
    return cause->evidence.events ? cause->evidence.events
                                  : (uint64_t)ROCE_MAX(cause->cost.time_ns, 0);
}

/* Its share over the whole run says nothing of today, and a stray XOFF is no slow receiver. */
static bool pauses_again(struct harm before, struct harm now)
{
    return now.own >= before.own + RENEWED_XOFFS &&
           (!now.paused_ns || now.paused_ns - before.paused_ns >=
                                  (now.working_ns - before.working_ns) / 100 * RENEWED_PERCENT);
}

/* The short pauses that a host sends after its storm are no storm. */
static bool has_grown(const struct known_cause *known, struct harm harm)
{
    if (known->cause.kind == ROCE_CAUSE_SLOW_RECEIVER)
        return pauses_again(known->harm, harm);
    return harm.own > known->harm.own &&
           (known->cause.kind != ROCE_CAUSE_PFC_STORM || harm.of_storms > known->harm.of_storms);
}

/* MAX_KNOWN_CAUSES if it is new and there is no room. */
static size_t find_or_add(struct cause_watch *watch, const struct roce_cause *cause)
{
    size_t at = 0;

    while (at < watch->count && !roce_cause_same(&watch->known[at].cause, cause))
        at++;
    if (at == watch->count && at < MAX_KNOWN_CAUSES)
        watch->known[watch->count++] = (struct known_cause){.cause = *cause};
    return at;
}

static void gather(struct cause_watch *watch, const struct roce_fabric *fabric,
                   struct sight *sights)
{
    uint64_t of_storms = harm_of_finding(fabric, ROCE_FINDING_PFC_STORM);

    for (size_t i = 0; i < fabric->cause_count; i++) {
        const struct roce_cause *cause = &fabric->causes[i];
        size_t at = find_or_add(watch, cause);

        if (at == MAX_KNOWN_CAUSES)
            continue;
        if (!sights[at].worst)
            sights[at] = (struct sight){
                cause,
                {0, of_storms, ROCE_MAX(cause->evidence.time_ns, 0), cause->evidence.usual_ns}};
        sights[at].harm.own += own_harm(fabric, cause);
    }
}

/*
 * A look may catch trouble half way, so only what two in a row show is believed. Returns the
 * severity at which the cause has done new harm, or ROCE_SEVERITY_NONE.
 */
static enum roce_severity weigh(struct known_cause *known, const struct sight *sight, bool last)
{
    enum roce_severity shown = sight->worst ? sight->worst->severity : ROCE_SEVERITY_NONE;
    enum roce_severity believed = last ? shown : ROCE_MIN(shown, known->shown);
    bool is_harmful = has_grown(known, sight->harm) || believed > known->worst;

    known->shown = shown;
    known->worst = ROCE_MAX(known->worst, believed);
    if (sight->worst && believed == shown)
        known->harm = sight->harm;
    return is_harmful ? believed : ROCE_SEVERITY_NONE;
}

static enum roce_severity active_at(const struct known_cause *known, int64_t now_ns)
{
    enum roce_severity severity = ROCE_SEVERITY_ERROR;

    while (severity > ROCE_SEVERITY_NONE && known->active_until_ns[severity] <= now_ns)
        severity--;
    return severity;
}

static void describe(struct known_cause *known, const struct roce_fabric *fabric,
                     const struct roce_cause *cause, enum roce_severity severity)
{
    known->cause = *cause;
    known->cause.severity = severity;
    memset(known->points, 0, sizeof known->points);
    for (uint32_t i = 0; roce_cause_point(fabric, cause, i); i++)
        snprintf(known->points[i], sizeof known->points[i], "%s",
                 roce_cause_point(fabric, cause, i));
}

static void tell_change(struct cause_watch *watch, struct known_cause *known,
                        const struct roce_fabric *fabric, const struct sight *sight, int64_t now_ns)
{
    enum roce_severity before = known->active;

    known->active = active_at(known, now_ns);
    if (sight->worst && known->active > before) {
        describe(known, fabric, sight->worst, known->active);
        watch->tell(watch->context,
                    &(struct cause_news){before ? CAUSE_WORSE : CAUSE_NEW, known, fabric});
    } else if (before && !known->active) {
        watch->tell(watch->context, &(struct cause_news){CAUSE_OVER, known, NULL});
    }
}

/* One that is over stays known while the analysis names it, or it would be taken for new. */
static void forget_the_gone(struct cause_watch *watch, int64_t now_ns)
{
    size_t kept = 0;

    for (size_t i = 0; i < watch->count; i++) {
        if (watch->known[i].kept_until_ns > now_ns)
            memmove(&watch->known[kept++], &watch->known[i], sizeof *watch->known);
    }
    watch->count = kept;
}

void roce_causes_look(struct cause_watch *watch, const struct roce_fabric *fabric, int64_t now_ns,
                      bool last)
{
    struct sight sights[MAX_KNOWN_CAUSES] = {0};

    gather(watch, fabric, sights);
    for (size_t i = 0; i < watch->count; i++) {
        struct known_cause *known = &watch->known[i];
        enum roce_severity harmful = weigh(known, &sights[i], last);

        if (sights[i].worst)
            known->kept_until_ns = now_ns + watch->timeout_ns;
        if (harmful)
            known->active_until_ns[harmful] = now_ns + watch->timeout_ns;
        tell_change(watch, known, fabric, &sights[i], now_ns);
    }
    forget_the_gone(watch, now_ns);
}
