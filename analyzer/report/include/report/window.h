/*
 * A report on a stretch of time. Its figures come from a second engine, which is fed only the
 * frames of that time. That engine would take the edges for faults, such as a request that is never
 * answered, so the findings and the connections' numbers come from the analysis of the whole.
 */
#ifndef ROCE_REPORT_WINDOW_H
#define ROCE_REPORT_WINDOW_H

#include "report/selection.h"

struct roce_window;

/* NULL if memory is short. Keeps the second engine, which stays the caller's. */
struct roce_window *roce_window_new(struct roce_engine *engine);
void roce_window_free(struct roce_window *window);

/* Before the first frame. Both times belong to the window. */
void roce_window_place(struct roce_window *window, int64_t from_ns, int64_t to_ns);
bool roce_window_holds(const struct roce_window *window, int64_t time_ns);

/* Each frame that it holds, with the verdict of the whole analysis. */
void roce_window_feed(struct roce_window *window, const struct roce_packet *packet,
                      const struct roce_verdict *whole);

/* Each occurrence that the whole analysis announces, at whatever time. */
void roce_window_note(struct roce_window *window, const struct roce_occurrence *occurrence);

/*
 * Once, after both engines have finished. False if memory is short. The scope is valid until the
 * window is freed.
 */
bool roce_window_conclude(struct roce_window *window, const struct roce_engine *whole,
                          const struct roce_snapshot *of_whole,
                          const struct roce_selection *selection, struct roce_scope *scope);

/*
 * After that: the same result as a snapshot that stands alone, with trails and digests, as a point
 * needs it. NULL if memory is short.
 */
struct roce_snapshot *roce_window_export(struct roce_window *window,
                                         const struct roce_engine *whole);

#endif
