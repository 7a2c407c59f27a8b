/* From the dumps of one device to what it counted between them. */
#include <math.h>

#include "base/end.h"
#include "book.h"
#include "dissector/pause.h"

#define WRAP (UINT64_C(1) << 32)
/* A counter that falls by less than three quarters of its range was more likely reset. */
#define MOST_WRAPPED (WRAP / 4)
/* Leaves room for sums over many adapters. */
#define MOST_COUNT (INT64_MAX >> 14)

struct series {
    struct counter counter;
    uint64_t last;
    uint64_t sum;
    uint32_t readings;
    uint32_t company; /* the readings of the dump that `last` is from */
    bool is_unfinished;
};

struct history {
    size_t count;
    struct series all[MOST_DEVICE_READINGS];
};

/* One dump of the device, and what decides its place among the others. */
struct step {
    const struct device *device;
    int64_t time_ns;
    int moment;
    double growth;
};

static struct series *series_of(struct history *history, const struct reading *reading)
{
    for (struct series *it = history->all; it < ROCE_END(history->all, history->count); it++)
        if (is_same_counter(&it->counter, &reading->counter))
            return it;
    if (history->count == MOST_DEVICE_READINGS)
        return NULL;
    history->all[history->count] = (struct series){reading->counter, .last = reading->value};
    return &history->all[history->count++];
}

/* Ethernet's counters have 64 bits. */
static bool may_have_wrapped(const struct counter *counter, uint64_t from, uint64_t to)
{
    return counter->name->layer == LAYER_RDMA && to < from && from < WRAP &&
           WRAP - from + to < MOST_WRAPPED;
}

/* Each counter has a vote on whether this dump is later than the first one given. */
static double growth_of(struct roce_dumps *book, struct history *firsts,
                        const struct device *device)
{
    double votes = 0;

    FOR_CHAIN(reading, it, book->readings, device->last_reading) {
        const struct series *first = series_of(firsts, it);
        double rise = first ? (double)it->value - (double)first->last : 0;

        if (first && (may_have_wrapped(&it->counter, first->last, it->value) ||
                      may_have_wrapped(&it->counter, it->value, first->last)))
            rise -= copysign((double)WRAP, rise);
        votes += rise / (fabs(rise) + 1);
    }
    return votes;
}

static int by_order_given(const void *left, const void *right)
{
    return ROCE_ORDER(((const struct step *)left)->device->dump,
                      ((const struct step *)right)->device->dump);
}

static int by_time(const void *left, const void *right)
{
    const struct step *a = left;
    const struct step *b = right;

    return a->time_ns != b->time_ns ? ROCE_ORDER(a->time_ns, b->time_ns)
           : a->moment != b->moment ? ROCE_ORDER(a->moment, b->moment)
           : a->growth != b->growth ? ROCE_ORDER(a->growth, b->growth)
                                    : by_order_given(a, b);
}

/* By their dates; or else the files by their names or their counts, and each file in its order. */
static void order_steps(struct roce_dumps *book, struct history *scratch, struct step *steps,
                        size_t count)
{
    bool are_dated = true;
    bool are_named = true;

    qsort(steps, count, sizeof *steps, by_order_given);
    for (size_t i = 0; i < count; i++) {
        const struct dump *dump = AT(dump, book->dumps, steps[i].device->dump);
        const bool goes_on =
            i && AT(dump, book->dumps, steps[i - 1].device->dump)->file == dump->file;

        steps[i].time_ns = dump->date.ns;
        steps[i].moment = AT(origin, book->origins, dump->file)->moment;
        steps[i].growth = goes_on ? steps[i - 1].growth : growth_of(book, scratch, steps[i].device);
        are_dated &= steps[i].time_ns != 0;
        are_named &= steps[i].moment != 0;
    }
    for (size_t i = 0; i < count; i++) {
        steps[i].time_ns *= are_dated;
        steps[i].moment *= are_named;
    }
    qsort(steps, count, sizeof *steps, by_time);
}

/* A number at the very end of a file may lack digits. It does if other counters are missing too. */
static bool is_cut(const struct series *series, const struct reading *reading,
                   const struct device *device)
{
    return (series->is_unfinished && series->company < device->reading_count) ||
           (reading->is_unfinished &&
            (device->reading_count < series->company || reading->value < series->last));
}

static bool was_reset(struct roce_dumps *book, struct history *history, const struct device *device)
{
    FOR_CHAIN(reading, it, book->readings, device->last_reading) {
        const struct series *series = series_of(history, it);

        if (series && it->value < series->last && !is_cut(series, it, device) &&
            !may_have_wrapped(&it->counter, series->last, it->value))
            return true;
    }
    return false;
}

/* What a counter shows after a reset, it has counted since. */
static void take_step(struct roce_dumps *book, struct history *history, const struct device *device,
                      struct roce_nic *nic)
{
    const bool is_reset = was_reset(book, history, device);

    nic->was_reset |= is_reset;
    FOR_CHAIN(reading, it, book->readings, device->last_reading) {
        struct series *series = series_of(history, it);

        if (!series)
            continue;
        if (series->readings && is_cut(series, it, device)) {
            nic->was_cut = true;
            if (it->is_unfinished)
                continue;
            series->readings--;
        } else if (series->readings) {
            const bool wraps = it->value < series->last && !is_reset;
            const uint64_t rise = it->value >= series->last || wraps
                                      ? it->value + (wraps ? WRAP : 0) - series->last
                                      : it->value;

            nic->wraps += wraps;
            series->sum = ROCE_MIN(series->sum + ROCE_MIN(rise, MOST_COUNT), MOST_COUNT);
        }
        series->readings++;
        series->last = it->value;
        series->company = device->reading_count;
        series->is_unfinished = it->is_unfinished;
    }
}

static bool is_time(enum roce_nic_event event)
{
    return event == ROCE_NIC_PAUSING_NS || event == ROCE_NIC_PAUSED_NS;
}

/* The sums for each family, of the whole port and of its sets of QPs. */
typedef int64_t family_sums[ROCE_NIC_EVENT_COUNT][2 * NAME_FAMILIES];

static void add_to_event(family_sums sums, enum roce_nic_event event, size_t family, int64_t count,
                         int64_t *events)
{
    int64_t *sum = &sums[event][family];

    /* Priorities are paused side by side, so their times do not add up. */
    *sum = is_time(event) ? ROCE_MAX(*sum, count) : ROCE_MIN(*sum + count, MOST_COUNT);
    events[event] = ROCE_MAX(events[event], *sum);
}

static void sum_events(const struct history *history, bool of_totals, int64_t *events)
{
    family_sums sums = {0};

    for (const struct series *it = history->all; it < ROCE_END(history->all, history->count);
         it++) {
        const struct counter_name *name = it->counter.name;
        const size_t family = name->family + (it->counter.qp_set == NONE ? 0U : NAME_FAMILIES);
        int64_t count = (int64_t)ROCE_MIN(of_totals ? it->last : it->sum, MOST_COUNT);

        if (!of_totals && it->readings < 2)
            continue;
        /* Every driver counts microseconds. */
        count *= is_time(name->event) ? 1000 : 1;
        add_to_event(sums, name->event, family, count, events);
        if (name->event == ROCE_NIC_CNPS_IGNORED)
            add_to_event(sums, ROCE_NIC_CNPS_RECEIVED, family, count, events);
    }
}

static void find_priority(const struct history *history, struct roce_nic *nic)
{
    const enum roce_nic_event event =
        nic->counts[ROCE_NIC_PAUSING_NS] > 0 ? ROCE_NIC_PAUSING_NS : ROCE_NIC_PAUSES_SENT;
    uint64_t most = 0;

    for (const struct series *it = history->all; it < ROCE_END(history->all, history->count);
         it++) {
        const bool is_global = strstr(it->counter.name->name, "global") != NULL;

        if (it->counter.name->event == event && it->sum > most &&
            (is_global || it->counter.priority != NONE)) {
            most = it->sum;
            nic->priority = (int16_t)(is_global ? ROCE_PRIORITY_ALL : it->counter.priority);
        }
    }
}

static void add_dates(struct roce_dumps *book, const struct step *first, const struct step *last,
                      struct roce_nic *nic)
{
    const struct date from = AT(dump, book->dumps, first->device->dump)->date;
    const struct date to = AT(dump, book->dumps, last->device->dump)->date;

    if (from.ns && from.has_zone == to.has_zone && to.ns - from.ns > nic->interval_ns) {
        nic->interval_ns = to.ns - from.ns;
        nic->first_ns = from.has_zone ? from.ns : 0;
    }
}

void add_differences(struct roce_dumps *book, struct device *const *devices, size_t count,
                     struct roce_nic *nic)
{
    struct step *steps = calloc(count + 1, sizeof *steps);
    struct history history;
    size_t step_count = 0;

    book->out_of_memory |= !steps;
    for (size_t i = 0; steps && i < count; i++) {
        nic->speed = nic->speed ? nic->speed : devices[i]->speed;
        if (devices[i]->reading_count)
            steps[step_count++].device = devices[i];
    }
    if (step_count) {
        history.count = 0;
        order_steps(book, &history, steps, step_count);
        history.count = 0;
        for (size_t i = 0; i < step_count; i++)
            take_step(book, &history, steps[i].device, nic);
        for (size_t i = 0; i < history.count; i++)
            nic->dumps = ROCE_MAX(nic->dumps, history.all[i].readings);
        sum_events(&history, false, nic->counts);
        sum_events(&history, true, nic->totals);
        find_priority(&history, nic);
        if (nic->dumps > 1)
            add_dates(book, steps, &steps[step_count - 1], nic);
    }
    free(steps);
}
