/* The analysis as it stands, with its causes. The open capture is one point. */
#ifndef ROCE_PLUGIN_RESULT_H
#define ROCE_PLUGIN_RESULT_H

#include "preferences.h"
#include "report/report.h"

/* Points into itself, so it cannot be copied. */
struct result {
    struct roce_point point;
    struct roce_fabric *fabric;
};

/* False if memory is short. Do not feed the engine before the result is freed. */
bool result_take(struct result *result, const struct roce_engine *engine, uint64_t link_speed);
void result_free(struct result *result);

/* Points to the result and the selection. */
struct roce_report result_report(const struct result *result, const struct roce_engine *engine,
                                 const struct preferences *preferences,
                                 const struct roce_selection *selection);

#endif
