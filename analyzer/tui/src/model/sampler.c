#include "model/sampler.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "model/fine_history.h"

#define LOADING_NS (50 * ROCE_MILLISECOND) /* between samples of a file that is read at once */

/* A sample holds up the engine, so one follows the last only after so many times its cost. */
#define BUSY_REST 8
#define IDLE_REST 400

/* The same for a diagnosis, which may cost a hundred times as much. */
#define BUSY_DIAGNOSIS_REST 20
#define IDLE_DIAGNOSIS_REST 2000

/* A connection's packets are copied for each sample, but only once when nothing changes. */
#define RUNNING_PACKETS 4096
#define FINAL_PACKETS   200000

struct sampler {
    struct roce_session *session;
    const struct roce_top_options *options;
    pthread_t thread;
    int to_thread; /* eventfds */
    int to_screen;

    pthread_mutex_t lock; /* of the next four, and held only to copy them */
    struct wishes wishes;
    struct job job;
    bool stopping;
    struct delivery outbox;

    struct roce_session_status status; /* the rest is the thread's own */
    struct sample *newest;
    uint64_t sampled_packets;
    bool at_rest;  /* the newest sample found nothing new */
    bool is_final; /* it was taken after the end */
    int64_t tick_ns;
    int64_t sampled_ns;
    int64_t cost_ns;
    struct diagnosis *diagnosis;
    bool diagnosis_at_rest; /* it had no more packets than the one before */
    int64_t diagnosed_ns;
    int64_t diagnosis_cost_ns;
    struct wishes served; /* its sample is the one that was listed, and is retained */
    struct history history;
    struct journal journal;
};

static void *copy_of(const void *original, size_t size)
{
    void *copy = malloc(size);
    return copy ? memcpy(copy, original, size) : NULL;
}

static void set_wishes(struct wishes *to, const struct wishes *from)
{
    struct sample *former = to->frozen;
    *to = *from;
    sample_retain(to->frozen);
    sample_release(former);
}

void delivery_free(struct delivery *delivery)
{
    free(delivery->status);
    free(delivery->history);
    listing_free(delivery->listing);
    focus_free(delivery->focus);
}

bool shows_whole_capture(const struct roce_session_status *status,
                         const struct roce_top_options *options)
{
    return status->state == ROCE_SESSION_ENDED || (!status->is_live && options->speed == 0);
}

/* Takes over what is in `news`. */
static void deliver(struct sampler *sampler, const struct delivery *news)
{
    if (!news->status && !news->history && !news->listing && !news->focus && !*news->notice.text)
        return;
    pthread_mutex_lock(&sampler->lock);
    struct delivery stale = sampler->outbox;
    struct delivery *outbox = &sampler->outbox;
#define REPLACE(part) (news->part ? (outbox->part = news->part) : (stale.part = NULL))
    REPLACE(status);
    REPLACE(history);
    REPLACE(listing);
    REPLACE(focus);
#undef REPLACE
    if (*news->notice.text)
        outbox->notice = news->notice;
    pthread_mutex_unlock(&sampler->lock);
    eventfd_write(sampler->to_screen, 1);
    delivery_free(&stale);
}

static void forget_everything(struct sampler *sampler)
{
    sample_release(sampler->newest);
    sampler->newest = NULL;
    diagnosis_release(sampler->diagnosis);
    sampler->diagnosis = NULL;
    sampler->is_final = false;
    sampler->tick_ns = 0;
    memset(&sampler->history, 0, sizeof sampler->history);
    journal_clear(&sampler->journal);
}

static bool diagnosis_is_due(const struct sampler *sampler)
{
    if (!sampler->diagnosis || sampler->status.is_divided ||
        sampler->status.state == ROCE_SESSION_ENDED)
        return true;

    bool idle =
        sampler->diagnosis_at_rest && sampler->status.packets == sampler->diagnosis->packets;
    return roce_steady_time() - sampler->diagnosed_ns >=
           sampler->diagnosis_cost_ns * (idle ? IDLE_DIAGNOSIS_REST : BUSY_DIAGNOSIS_REST);
}

/* False if memory is short, which leaves the one before in place. */
static bool take_diagnosis(struct sampler *sampler)
{
    int64_t began_ns = roce_time_on(CLOCK_THREAD_CPUTIME_ID);
    struct diagnosis *earlier = sampler->diagnosis;
    struct diagnosis *diagnosis = diagnosis_take(sampler->session, earlier);

    sampler->diagnosed_ns = roce_steady_time();
    sampler->diagnosis_cost_ns = roce_time_on(CLOCK_THREAD_CPUTIME_ID) - began_ns;
    if (!diagnosis)
        return false;
    sampler->diagnosis_at_rest = earlier && earlier->packets == diagnosis->packets;
    sampler->diagnosis = diagnosis;
    diagnosis_release(earlier);
    return true;
}

static bool take_sample(struct sampler *sampler)
{
    const struct roce_session_status *status = &sampler->status;
    struct history *history = &sampler->history;
    int64_t began_ns = roce_time_on(CLOCK_THREAD_CPUTIME_ID);

    struct sample *sample = sampler->diagnosis ? sample_take(sampler->session, status,
                                                             &sampler->journal, sampler->diagnosis)
                                               : NULL;
    if (!sample)
        return false;
    if (!shows_whole_capture(status, sampler->options))
        sample_subtract(sample, sampler->newest,
                        history->started ? history->end_ns : sample->snapshot->capture.first_ns);
    sampler->at_rest =
        sampler->newest && status->packets == sampler->sampled_packets &&
        sample->snapshot->capture.packets == sampler->newest->snapshot->capture.packets;
    sample_release(sampler->newest);
    sampler->newest = sample;
    sampler->sampled_packets = status->packets;
    sampler->sampled_ns = roce_steady_time();
    sampler->cost_ns = roce_time_on(CLOCK_THREAD_CPUTIME_ID) - began_ns;
    if (sample->diagnosis->merged)
        sampler->cost_ns += sampler->diagnosis_cost_ns;
    sampler->is_final = status->state == ROCE_SESSION_ENDED;

    /* Earlier samples had other fits of the points' clocks, so only the means are left to show. */
    if (sample->diagnosis->merged && shows_whole_capture(status, sampler->options))
        memset(history, 0, sizeof *history);
    history_record(history, sample->snapshot, sample->now_ns, !status->is_live);
    if (sampler->is_final && sampler->options->fine_history && !sample->diagnosis->merged)
        fine_history_apply(sampler->options->fine_history, history);
    return true;
}

static void tick(struct sampler *sampler, struct delivery *news)
{
    struct roce_session_status *status = &sampler->status;
    int64_t now_ns = roce_steady_time();
    uint32_t resets = status->resets;

    /* A session resets itself when it has to sort a file. */
    roce_session_status(sampler->session, status);
    if (status->resets != resets)
        forget_everything(sampler);

    bool idle = sampler->at_rest && status->packets == sampler->sampled_packets;
    bool rested = now_ns - sampler->sampled_ns >= sampler->cost_ns * (idle ? IDLE_REST : BUSY_REST);
    /* A quiet link's clock moves in steps, and without time there is no current rate. */
    bool stands_still = !shows_whole_capture(status, sampler->options) &&
                        sampler->history.started && status->now_ns <= sampler->history.end_ns &&
                        status->packets == sampler->sampled_packets;
    bool due = !sampler->newest || (rested && !stands_still) || status->state == ROCE_SESSION_ENDED;

    if (due && diagnosis_is_due(sampler) && !take_diagnosis(sampler))
        notice_set(&news->notice, true, "Out of memory: the causes are not up to date");
    journal_catch_up(&sampler->journal, sampler->session);
    if (due && !take_sample(sampler))
        notice_set(&news->notice, true, "Out of memory: the screen is not up to date");
    else if (!due && idle)
        history_record(&sampler->history, sampler->newest->snapshot, status->now_ns,
                       !status->is_live);
    news->status = copy_of(status, sizeof *status);
    news->history = copy_of(&sampler->history, sizeof sampler->history);
    sampler->tick_ns = now_ns + (shows_whole_capture(status, sampler->options)
                                     ? ROCE_MIN(LOADING_NS, sampler->options->interval_ns)
                                     : sampler->options->interval_ns);
}

static void serve(struct sampler *sampler, struct wishes wishes, struct delivery *news)
{
    const struct wishes *served = &sampler->served;

    if (!wishes.frozen)
        wishes.frozen = sampler->newest;
    if (!wishes.frozen)
        return;

    bool is_new = wishes.frozen != served->frozen;
    bool wants_listing = is_new || wishes.listing_serial != served->listing_serial ||
                         !query_is_same(&wishes.query, &served->query);
    bool wants_focus = wishes.focus && (is_new || wishes.focus_serial != served->focus_serial);
    int64_t began_ns = roce_time_on(CLOCK_THREAD_CPUTIME_ID);

    if (wants_listing)
        news->listing = listing_build(wishes.frozen, &wishes.query);
    if (wants_focus)
        news->focus =
            focus_take(sampler->session, wishes.frozen, wishes.focus, &sampler->options->decode,
                       sampler->is_final || wishes.looks_back ? FINAL_PACKETS : RUNNING_PACKETS);
    if ((wants_listing && !news->listing) || (wants_focus && !news->focus))
        notice_set(&news->notice, true, "Out of memory: the screen is not up to date");
    if (is_new)
        sampler->cost_ns += roce_time_on(CLOCK_THREAD_CPUTIME_ID) - began_ns;
    set_wishes(&sampler->served, &wishes);
}

/* Returns whether the session has news. */
static bool sleep_until_needed(struct sampler *sampler)
{
    struct pollfd waits[] = {
        {.fd = sampler->to_thread, .events = POLLIN},
        {.fd = roce_session_descriptor(sampler->session), .events = POLLIN},
    };
    eventfd_t count;

    poll(waits, sampler->is_final ? 1 : 2,
         sampler->is_final ? -1 : roce_milliseconds_until(sampler->tick_ns));
    eventfd_read(sampler->to_thread, &count);
    return waits[1].revents != 0;
}

/* Returns whether to go on. */
static bool take_job(struct sampler *sampler, struct job *job)
{
    pthread_mutex_lock(&sampler->lock);
    bool stopping = sampler->stopping;
    *job = sampler->job;
    sampler->job.kind = JOB_NONE;
    pthread_mutex_unlock(&sampler->lock);
    return !stopping;
}

static void *run(void *context)
{
    struct sampler *sampler = context;
    struct wishes wishes = {0};
    struct job job;

    for (bool goes_on = true; goes_on;) {
        struct delivery news = {0};
        bool session_has_news = sleep_until_needed(sampler);

        goes_on = take_job(sampler, &job);
        if (job.kind != JOB_NONE)
            job_run(&job, sampler->session, &news.notice);
        if (job.kind == JOB_RESET && !news.notice.failed)
            forget_everything(sampler);
        if (goes_on && !sampler->is_final &&
            (session_has_news || roce_steady_time() >= sampler->tick_ns))
            tick(sampler, &news);

        pthread_mutex_lock(&sampler->lock);
        set_wishes(&wishes, &sampler->wishes);
        pthread_mutex_unlock(&sampler->lock);
        if (goes_on)
            serve(sampler, wishes, &news);
        deliver(sampler, &news);
    }
    sample_release(wishes.frozen);
    return NULL;
}

static void destroy(struct sampler *sampler)
{
    if (sampler->to_thread >= 0)
        close(sampler->to_thread);
    if (sampler->to_screen >= 0)
        close(sampler->to_screen);
    pthread_mutex_destroy(&sampler->lock);
    delivery_free(&sampler->outbox);
    sample_release(sampler->wishes.frozen);
    sample_release(sampler->served.frozen);
    sample_release(sampler->newest);
    diagnosis_release(sampler->diagnosis);
    free(sampler);
}

/* Signals are for the screen's thread, but a crash here should restore the terminal too. */
static int start_thread(struct sampler *sampler)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked;
    sigset_t usual;

    sigfillset(&blocked);
    for (size_t i = 0; i < ROCE_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &usual);
    int error = pthread_create(&sampler->thread, NULL, run, sampler);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return error;
}

struct sampler *sampler_start(struct roce_session *session, const struct roce_top_options *options,
                              const struct wishes *wishes)
{
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler)
        return NULL;
    sampler->session = session;
    sampler->options = options;
    set_wishes(&sampler->wishes, wishes);
    pthread_mutex_init(&sampler->lock, NULL);
    sampler->to_thread = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    sampler->to_screen = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    int error = sampler->to_thread < 0 || sampler->to_screen < 0 ? errno : start_thread(sampler);
    if (!error)
        return sampler;
    destroy(sampler);
    errno = error;
    return NULL;
}

void sampler_stop(struct sampler *sampler, struct notice *notice)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->stopping = true;
    pthread_mutex_unlock(&sampler->lock);
    eventfd_write(sampler->to_thread, 1);
    pthread_join(sampler->thread, NULL);
    *notice = sampler->outbox.notice;
    destroy(sampler);
}

void sampler_wish(struct sampler *sampler, const struct wishes *wishes)
{
    pthread_mutex_lock(&sampler->lock);
    set_wishes(&sampler->wishes, wishes);
    pthread_mutex_unlock(&sampler->lock);
    eventfd_write(sampler->to_thread, 1);
}

bool sampler_order(struct sampler *sampler, const struct job *job)
{
    pthread_mutex_lock(&sampler->lock);
    bool accepted = sampler->job.kind == JOB_NONE;
    if (accepted)
        sampler->job = *job;
    pthread_mutex_unlock(&sampler->lock);
    eventfd_write(sampler->to_thread, 1);
    return accepted;
}

int sampler_descriptor(const struct sampler *sampler)
{
    return sampler->to_screen;
}

void sampler_collect(struct sampler *sampler, struct delivery *delivery)
{
    eventfd_t count;

    eventfd_read(sampler->to_screen, &count);
    pthread_mutex_lock(&sampler->lock);
    *delivery = sampler->outbox;
    sampler->outbox = (struct delivery){0};
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_await(const struct sampler *sampler)
{
    poll(&(struct pollfd){.fd = sampler->to_screen, .events = POLLIN}, 1, -1);
}
