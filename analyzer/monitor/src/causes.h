/*
 * Decides which causes are active. The analysis covers the whole run, so it goes on naming a cause
 * that has ended. Here a cause is active only until it has done no new harm for a while.
 */
#ifndef ROCE_MONITOR_CAUSES_H
#define ROCE_MONITOR_CAUSES_H

#include "fabric/fabric.h"
#include "labels.h"

#define MAX_KNOWN_CAUSES 1024

/* Amounts that rise while a cause does harm. Their units depend on its kind. */
struct harm {
    uint64_t own;
    uint64_t of_storms;
    int64_t paused_ns; /* these two are a slow receiver's */
    int64_t working_ns;
};

struct known_cause {
    struct roce_cause cause; /* as it was last told */
    char points[ROCE_CAUSE_POINTS][POINT_NAME_SIZE];
    enum roce_severity active; /* ROCE_SEVERITY_NONE before it is told, and once it is over */

    enum roce_severity shown; /* by the last look */
    enum roce_severity worst; /* that was ever believed */
    struct harm harm;
    int64_t active_until_ns[ROCE_SEVERITY_ERROR + 1];
    int64_t kept_until_ns;
};

enum cause_change {
    CAUSE_NEW,
    CAUSE_WORSE,
    CAUSE_OVER,
};

struct cause_news {
    enum cause_change change;
    const struct known_cause *known;
    const struct roce_fabric *fabric; /* that its cause is of; NULL when it is over */
};

struct cause_watch {
    void (*tell)(void *context, const struct cause_news *news);
    void *context;
    int64_t timeout_ns;
    size_t count;
    struct known_cause known[MAX_KNOWN_CAUSES]; /* in the order in which they came */
};

/* Tells what has changed. The `last` look is believed without a second. */
void roce_causes_look(struct cause_watch *watch, const struct roce_fabric *fabric, int64_t now_ns,
                      bool last);

#endif
