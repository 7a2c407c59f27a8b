/* The cause that a sentence is about, and what all its sentences ask of it. */
#ifndef REPORT_WORDING_CAUSE_SUBJECT_H
#define REPORT_WORDING_CAUSE_SUBJECT_H

#include "report/nics.h"
#include "wording/counted.h"

struct subject {
    const struct roce_fabric *fabric;
    const struct roce_cause *cause;
    const struct roce_cause_facts *evidence;
    struct roce_phrase host;
};

typedef void cause_writer(struct roce_sentence *out, const struct subject *it);

static inline const char *point_name(const struct subject *it, unsigned which)
{
    return it->fabric->points[it->cause->points[which]].point->name;
}

static inline const struct roce_point_view *point_of(const struct subject *it, unsigned which)
{
    return &it->fabric->points[it->cause->points[which]];
}

/* A lone point's name is only that of its file. */
static inline struct roce_phrase point_text(const struct subject *it)
{
    return it->fabric->point_count == 1 ? roce_phrase("the capture point")
                                        : roce_phrase("point %s", point_name(it, 0));
}

static inline bool is_between_links(const struct subject *it)
{
    return it->cause->point_count == 2 && !(point_of(it, 0)->has_host && point_of(it, 1)->has_host);
}

/* Whether a pause was obeyed cannot be told until it has a length. */
static inline bool may_be_overflow(const struct subject *it)
{
    if (it->cause->kind != ROCE_CAUSE_LOSSY_LINK || !it->cause->point_count ||
        !it->evidence->between || !it->evidence->outbound)
        return false;
    return point_of(it, 0)->xoff && point_of(it, 0)->paused_ns < 0 &&
           !(it->fabric->snapshot->withheld & ROCE_WITHHELD_SHARES);
}

static inline const struct roce_finding *own_finding(const struct subject *it)
{
    const struct roce_finding *finding = it->fabric->snapshot->findings;

    while (finding->kind != it->cause->finding)
        finding++;
    return finding;
}

static inline struct subject subject_of(const struct roce_fabric *fabric,
                                        const struct roce_cause *cause)
{
    return (struct subject){fabric, cause, &cause->evidence,
                            cause->counted.is_culprit
                                ? roce_nic_name(cause->counted.nic)
                                : roce_phrase("%s", roce_address_text(&cause->host).text)};
}

static inline struct roce_sentence written(cause_writer *write, const struct roce_fabric *fabric,
                                           const struct roce_cause *cause)
{
    struct subject subject = subject_of(fabric, cause);
    struct roce_sentence sentence = {""};

    write(&sentence, &subject);
    return sentence;
}

#endif
