#include <stdlib.h>

#include "page.h"
#include "report/comparison.h"

#define DELAY_COLUMNS 5

static const struct fate_text {
    const char *label;
    enum roce_style style;
    const char *meaning;
} fate_texts[ROCE_FATE_COUNT] = {
    [ROCE_FATE_LOST] = {"Lost", ROCE_STYLE_ERROR, "passed one point and never reached the other"},
    [ROCE_FATE_CORRUPTED] = {"Corrupted", ROCE_STYLE_ERROR, "left intact and arrived damaged"},
    [ROCE_FATE_REORDERED] = {"Reordered", ROCE_STYLE_WARNING,
                             "arrived after a later one to the same QP or port"},
    [ROCE_FATE_CE_MARKED] = {"CE-marked", ROCE_STYLE_INFO, "got the congestion mark on the way"},
    [ROCE_FATE_DSCP_CHANGED] = {"New DSCP", ROCE_STYLE_WARNING, "arrived with another DSCP"},
    [ROCE_FATE_MISSED_DOWNSTREAM] = {"Missed down", ROCE_STYLE_PLAIN,
                                     "arrived, as the answers show, unseen by the downstream "
                                     "capture, which drops packets or is not on their path"},
    [ROCE_FATE_MISSED_UPSTREAM] = {"Missed up", ROCE_STYLE_PLAIN,
                                   "showed only downstream, which is no loss: the upstream capture "
                                   "drops packets or is not on their path"},
    [ROCE_FATE_UNKNOWN] = {"Unknown", ROCE_STYLE_WARNING,
                           "showed in one capture only, with nothing to tell whether the network "
                           "or the other capture is to blame"},
};

/* Worst first. */
static const enum roce_fate listed_fates[] = {
    ROCE_FATE_LOST,
    ROCE_FATE_CORRUPTED,
    ROCE_FATE_REORDERED,
    ROCE_FATE_DSCP_CHANGED,
    ROCE_FATE_CE_MARKED,
    ROCE_FATE_UNKNOWN,
    ROCE_FATE_MISSED_DOWNSTREAM,
    ROCE_FATE_MISSED_UPSTREAM,
};

/* The traffic that passes just one of the points. */
struct elsewhere {
    size_t directions;
    uint64_t packets;
};

/* Takes it out of the comparison, whose last directions it has. */
static struct elsewhere set_aside(struct roce_comparison *comparison)
{
    struct elsewhere elsewhere = {0};

    while (comparison->direction_count &&
           comparison->directions[comparison->direction_count - 1].is_elsewhere) {
        const struct roce_direction *last = &comparison->directions[--comparison->direction_count];

        elsewhere.directions++;
        elsewhere.packets += last->fates[ROCE_FATE_UNKNOWN];
        comparison->fates[ROCE_FATE_UNKNOWN] -= last->fates[ROCE_FATE_UNKNOWN];
    }
    return elsewhere;
}

static void add_packets(struct page *page, uint64_t count)
{
    roce_page_add(page, "%s packet%s", roce_count_text(count).text, count == 1 ? "" : "s");
}

static void add_loss_details(struct page *page, const struct roce_comparison *comparison)
{
    uint64_t from_first = 0;
    uint64_t resent = 0;

    for (size_t i = 0; i < comparison->direction_count; i++) {
        const struct roce_direction *direction = &comparison->directions[i];
        from_first += direction->upstream == ROCE_SIDE_FIRST ? direction->fates[ROCE_FATE_LOST] : 0;
        resent += direction->lost_and_resent;
    }
    roce_page_add(page, ": %s on the way from the first to the second, and %s on the way back. ",
                  roce_count_text(from_first).text,
                  roce_count_text(comparison->fates[ROCE_FATE_LOST] - from_first).text);
    if (resent == comparison->fates[ROCE_FATE_LOST])
        roce_page_add(page, "Resends confirm it");
    else
        roce_page_add(page, "Resends confirm %s; for the rest, the downstream capture is trusted",
                      resent ? roce_count_text(resent).text : "none");
}

static void write_outside(struct page *page, const struct roce_comparison *comparison)
{
    const char *label = "Outside";

    for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++) {
        const struct roce_side_summary *summary = &comparison->taps[tap];
        if (summary->before_other + summary->after_other == 0)
            continue;
        roce_page_add(page, "The %s capture has ", roce_side_name(tap));
        add_packets(page, summary->before_other);
        roce_page_add(page, " from before the other's first frame, and %s from after its last.",
                      roce_count_text(summary->after_other).text);
        if (summary->after_other)
            roce_page_add(page,
                          " Either that capture had stopped, or nothing reached it any more.");
        roce_page_end(page, label);
        label = "";
    }
}

static void write_elsewhere(struct page *page, const struct elsewhere *elsewhere)
{
    if (!elsewhere->directions)
        return;
    add_packets(page, elsewhere->packets);
    roce_page_add(page,
                  " went between hosts that only one of the points sees, in %s direction%s. "
                  "Nothing says that their path leads past the other; --format json lists them.",
                  roce_count_text(elsewhere->directions).text,
                  elsewhere->directions == 1 ? "" : "s");
    roce_page_end(page, "Elsewhere");
}

static void write_result(struct page *page, const struct roce_comparison *comparison,
                         const struct elsewhere *elsewhere)
{
    const uint64_t *fates = comparison->fates;
    bool differ = false;

    roce_page_heading(page, "Between the two points");
    for (size_t i = 0; i < ROCE_COUNT(listed_fates); i++) {
        enum roce_fate fate = listed_fates[i];
        if (fates[fate] == 0)
            continue;
        differ = true;
        add_packets(page, fates[fate]);
        roce_page_add(page, " %s", fate_texts[fate].meaning);
        if (fate == ROCE_FATE_LOST)
            add_loss_details(page, comparison);
        roce_page_add(page, ".");
        roce_page_end_styled(page, fate_texts[fate].label, fate_texts[fate].style);
    }
    if (fates[ROCE_FATE_MATCHED] == 0) {
        roce_page_text(page, "Matched", "The captures have no RDMA packet in common.");
    } else {
        add_packets(page, fates[ROCE_FATE_MATCHED]);
        roce_page_add(page, " passed both points%s.",
                      differ ? "" : ". While both captures ran, none was lost or changed");
        roce_page_end_styled(page, "Matched", differ ? ROCE_STYLE_PLAIN : ROCE_STYLE_GOOD);
    }
    write_outside(page, comparison);
    write_elsewhere(page, elsewhere);
}

static void write_capture(struct page *page, const struct roce_comparison_report *report,
                          enum roce_side tap)
{
    const struct roce_side_summary *summary = &report->comparison->taps[tap];

    roce_page_add(page, "%s: ", report->names[tap]);
    add_packets(page, summary->packets);
    roce_page_add(page, " in %s", roce_duration_text(summary->last_ns - summary->first_ns).text);
    roce_page_item(page, "%s of them RDMA", roce_count_text(summary->rdma_packets).text);
    if (summary->duplicates)
        roce_page_item(page, "duplicates: %s", roce_count_text(summary->duplicates).text);
    if (summary->drops_packets)
        roce_page_add(page, ". It shows signs of missing packets");
    if (!report->complete[tap])
        roce_page_add(page, ". It is damaged, and counts only up to there");
    roce_page_end(page, tap == ROCE_SIDE_FIRST ? "First" : "Second");
}

static void write_clock(struct page *page, const struct roce_comparison *comparison)
{
    const struct roce_clock *clock = &comparison->clock;
    long long offset_ns = llabs(clock->offset_ns);

    if (!clock->anchors) {
        roce_page_text(page, "Clocks",
                       "No frame is in both captures, so the offset is unknown. "
                       "The clocks are taken to agree.");
        return;
    }
    roce_page_add(page, "The second is %lld.%09lld s %s the first", offset_ns / 1000000000,
                  offset_ns % 1000000000, clock->offset_ns < 0 ? "behind" : "ahead of");
    if (clock->has_drift)
        roce_page_add(page, " at the start, and drifts by %+.2f ppm", clock->drift * 1e6);
    roce_page_add(page, clock->separated
                            ? ", if the fastest packets take equally long both ways."
                            : ". That includes the least delay: to tell them apart, traffic must "
                              "be seen to pass both ways between the points.");
    roce_page_end(page, "Clocks");
    if (!clock->steady) {
        roce_page_add(page,
                      "Many frames are further apart than the window of %s: a clock was stepped, "
                      "or the captures are of different runs. Try a longer --window.",
                      roce_duration_text(comparison->window_ns).text);
        roce_page_end_styled(page, "", ROCE_STYLE_WARNING);
    }
}

static void delay_rows(struct table *table, const void *context)
{
    const struct roce_comparison *comparison = context;

    for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++) {
        const struct roce_latency *delay = &comparison->taps[tap].delay;
        const int64_t times_ns[DELAY_COLUMNS] = {delay->min_ns, delay->p50_ns, delay->p90_ns,
                                                 delay->p99_ns, delay->max_ns};
        if (delay->samples == 0)
            continue;
        roce_cell(table, tap == ROCE_SIDE_FIRST ? "first -> second" : "second -> first");
        roce_cell(table, roce_count_text(delay->samples).text);
        for (size_t i = 0; i < DELAY_COLUMNS; i++)
            roce_cell(table, roce_duration_text(times_ns[i]).text);
    }
}

static void write_delay(struct page *page, const struct roce_comparison *comparison)
{
    static const struct column columns[] = {
        {"Way", COLUMN_LEFT}, {"Packets", 0}, {"Min", 0}, {"p50", 0},
        {"p90", 0},           {"p99", 0},     {"Max", 0},
    };

    if (comparison->taps[0].delay.samples + comparison->taps[1].delay.samples == 0)
        return;
    roce_page_heading(page, "One-way delay%s",
                      comparison->clock.separated ? "" : ", beyond that of the fastest packets");
    roce_table(page, columns, ROCE_COUNT(columns), delay_rows, comparison);
}

static void hosts_cell(struct table *table, const struct roce_address *source,
                       const struct roce_address *destination)
{
    char text[2 * sizeof(struct roce_text) + 4];
    snprintf(text, sizeof text, "%s -> %s", roce_address_text(source).text,
             roce_address_text(destination).text);
    roce_cell(table, text);
}

static void direction_rows(struct table *table, const void *context)
{
    const struct roce_comparison_report *report = context;

    for (size_t i = 0; i < ROCE_MIN(report->comparison->direction_count, report->top); i++) {
        const struct roce_direction *direction = &report->comparison->directions[i];
        hosts_cell(table, &direction->source, &direction->destination);
        roce_cell(table, direction->upstream_by ? roce_side_name(direction->upstream) : "unknown");
        roce_cell(table, roce_count_text(direction->fates[ROCE_FATE_MATCHED]).text);
        for (size_t j = 0; j < ROCE_COUNT(listed_fates); j++)
            roce_cell(table, roce_count_text(direction->fates[listed_fates[j]]).text);
        roce_cell(table, roce_duration_text(direction->mean_delay_ns).text);
        roce_cell(table, roce_duration_text(direction->delay_spread_ns).text);
    }
}

static void write_rest(struct page *page, uint64_t total, size_t shown)
{
    if (total > shown)
        roce_page_text(page, NULL, "...and %s more; see --top, or --format json.",
                       roce_count_text(total - shown).text);
}

static void write_directions(struct page *page, const struct roce_comparison_report *report)
{
    const struct roce_comparison *comparison = report->comparison;
    struct column columns[TABLE_COLUMNS] = {
        {"Hosts", COLUMN_LEFT | COLUMN_YIELDS}, {"Upstream", COLUMN_LEFT}, {"Matched", 0}};
    size_t count = 3;
    bool undecided = false;

    if (comparison->direction_count == 0)
        return;
    for (size_t i = 0; i < ROCE_COUNT(listed_fates); i++)
        columns[count++] = (struct column){fate_texts[listed_fates[i]].label,
                                           listed_fates[i] == ROCE_FATE_LOST ? 0 : COLUMN_OPTIONAL};
    columns[count++] = (struct column){"Mean delay", COLUMN_OPTIONAL};
    columns[count++] = (struct column){"Spread", COLUMN_OPTIONAL};
    roce_page_heading(page, "Directions");
    roce_table(page, columns, count, direction_rows, report);
    write_rest(page, comparison->direction_count, report->top);
    for (size_t i = 0; i < comparison->direction_count; i++)
        undecided |= !comparison->directions[i].upstream_by &&
                     comparison->directions[i].fates[ROCE_FATE_UNKNOWN];
    if (undecided)
        roce_page_text(page, NULL,
                       "Where neither TTLs nor traffic both ways show which point comes "
                       "first, say it with --upstream.");
}

struct examples {
    const struct roce_comparison_report *report;
    enum roce_fate fate;
};

static void number_cell(struct table *table, uint64_t number, bool is_present)
{
    char text[ROCE_UINT_DIGITS + 1];
    *roce_format_uint(text, number) = '\0';
    roce_cell(table, is_present ? text : "-");
}

static void example_rows(struct table *table, const void *context)
{
    const struct examples *examples = context;

    for (size_t i = 0; i < examples->report->examples[examples->fate].count; i++) {
        const struct roce_difference *packet = &examples->report->examples[examples->fate].items[i];
        for (unsigned tap = 0; tap < ROCE_SIDE_COUNT; tap++)
            number_cell(table, packet->at[tap].frame, packet->at[tap].frame);
        hosts_cell(table, &packet->source, &packet->destination);
        number_cell(table, packet->target, !packet->is_tcp);
        number_cell(table, packet->target, packet->is_tcp);
        number_cell(table, packet->sequence, true);
        roce_cell(table, packet->is_tcp ? "iWARP segment" : roce_opcode_name(packet->opcode));

        char dscps[32];
        snprintf(dscps, sizeof dscps, "%u, %u", packet->at[0].dscp, packet->at[1].dscp);
        roce_cell(table, examples->fate == ROCE_FATE_DSCP_CHANGED ? dscps : "");
    }
}

static void write_examples(struct page *page, const struct roce_comparison_report *report,
                           enum roce_fate fate)
{
    static const struct column columns[] = {
        {"In first", 0},
        {"In second", 0},
        {"Hosts", COLUMN_LEFT | COLUMN_YIELDS},
        {"To QP", COLUMN_OPTIONAL},
        {"To port", COLUMN_OPTIONAL},
        {"Sequence", 0},
        {"Packet", COLUMN_LEFT},
        {"DSCPs", COLUMN_LEFT | COLUMN_OPTIONAL},
    };

    if (report->examples[fate].count == 0)
        return;
    roce_page_heading(page, "%s, by frame number", fate_texts[fate].label);
    roce_table(page, columns, ROCE_COUNT(columns), example_rows, &(struct examples){report, fate});
    write_rest(page, report->comparison->fates[fate], report->examples[fate].count);
}

void roce_comparison_text(struct roce_printer *printer, const struct roce_comparison_report *whole)
{
    struct roce_comparison shared = *whole->comparison;
    const struct elsewhere elsewhere = set_aside(&shared);
    const struct roce_comparison *comparison = &shared;
    struct roce_comparison_report of_shared = *whole;
    const struct roce_comparison_report *report = &of_shared;
    struct page page = {.printer = printer, .color = report->color};

    of_shared.comparison = comparison;
    write_result(&page, comparison, &elsewhere);
    roce_page_heading(&page, "Captures");
    write_capture(&page, report, ROCE_SIDE_FIRST);
    write_capture(&page, report, ROCE_SIDE_SECOND);
    write_clock(&page, comparison);
    roce_page_text(&page, "Overlap", "%s",
                   comparison->overlap_ns ? roce_duration_text(comparison->overlap_ns).text
                                          : "None");
    write_directions(&page, report);
    write_delay(&page, comparison);
    for (size_t i = 0; i < ROCE_COUNT(listed_fates); i++)
        write_examples(&page, report, listed_fates[i]);
}
