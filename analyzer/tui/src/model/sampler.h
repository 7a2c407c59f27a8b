/*
 * The thread between the session and the screen. It does all that grows with the number of
 * connections or waits for the session's lock, so that keys do not. It never waits for the screen:
 * what has not been collected is replaced.
 */
#ifndef ROCE_TUI_SAMPLER_H
#define ROCE_TUI_SAMPLER_H

#include "model/focus.h"
#include "model/history.h"
#include "model/jobs.h"
#include "model/listing.h"
#include "tui/top.h"

/* What the screen wants to show. */
struct wishes {
    struct query query;
    struct sample *frozen; /* list this instead of the newest; or NULL */
    roce_flow focus;       /* or 0 */
    bool looks_back;       /* for a packet that may be older than the newest few thousand */
    /* The thread may miss a wish that is soon undone. Raising one of these asks for it afresh. */
    unsigned listing_serial;
    unsigned focus_serial;
};

/* What is new; the rest is NULL or empty. */
struct delivery {
    struct roce_session_status *status;
    struct history *history;
    struct listing *listing;
    struct focus *focus;
    struct notice notice;
};

void delivery_free(struct delivery *delivery);

struct sampler;

/* NULL, with errno set, on failure. */
struct sampler *sampler_start(struct roce_session *session, const struct roce_top_options *options,
                              const struct wishes *wishes);

/* Finishes a job that was asked for, and returns the notice that is still to be read, if any. */
void sampler_stop(struct sampler *sampler, struct notice *notice);

void sampler_wish(struct sampler *sampler, const struct wishes *wishes);

/* False if the job before has not begun yet. */
bool sampler_order(struct sampler *sampler, const struct job *job);

/* Readable while there is something to collect. */
int sampler_descriptor(const struct sampler *sampler);
void sampler_await(const struct sampler *sampler);
void sampler_collect(struct sampler *sampler, struct delivery *delivery);

/* Whether rates are means over the whole capture, and not those of the last interval. */
bool shows_whole_capture(const struct roce_session_status *status,
                         const struct roce_top_options *options);

#endif
