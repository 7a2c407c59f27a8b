/* The verdict, the causes and findings that differ, and then the figures from the widest down. */
#include <ctype.h>
#include <math.h>

#include "base/end.h"
#include "text.h"
#include "words.h"

#define DEFAULT_ROWS 5

static const enum roce_style styles[ROCE_CHANGE_COUNT] = {
    [ROCE_CHANGE_BETTER] = ROCE_STYLE_GOOD,
    [ROCE_CHANGE_WORSE] = ROCE_STYLE_ERROR,
    [ROCE_CHANGE_HIGHER] = ROCE_STYLE_INFO,
    [ROCE_CHANGE_LOWER] = ROCE_STYLE_INFO,
};

static size_t rows_of(const struct roce_diff_report *report)
{
    return report->top ? report->top : DEFAULT_ROWS;
}

static struct roce_phrase capitalised(const char *text)
{
    struct roce_phrase phrase = roce_phrase("%s", text);

    phrase.text[0] = (char)toupper((unsigned char)phrase.text[0]);
    return phrase;
}

static void write_run(struct page *page, const struct roce_diff_report *report, enum roce_run run)
{
    const struct roce_fabric *fabric = report->diff->runs[run];

    roce_page_add(page, "%s: %s, %s, %s, %s", report->names[run],
                  roce_plural(fabric->point_count, "point").text,
                  roce_plural(fabric->host_count, "host").text,
                  roce_plural(fabric->snapshot->totals.connections, "connection").text,
                  roce_plural(fabric->snapshot->totals.counters.packets, "packet").text);
    if (!report->complete[run])
        roce_page_add(page, "; only a part could be read");
    roce_page_end(page, capitalised(roce_run_names[run]).text);
}

static const char *excuse_of(const struct roce_trouble *trouble)
{
    if (trouble->state == ROCE_TROUBLE_STAYS || !trouble->doubt ||
        trouble->severities[trouble->run] < ROCE_SEVERITY_WARNING)
        return NULL;
    if (trouble->doubt == ROCE_DOUBT_FEW)
        return "so few may be chance";
    return trouble->doubt == ROCE_DOUBT_CAPTURE ? "it is about the capture"
                                                : "the second run lacks that host";
}

static void write_trouble(struct page *page, const struct roce_diff *diff,
                          const struct roce_trouble *trouble, const char *label)
{
    const enum roce_severity before = trouble->severities[ROCE_BEFORE];
    const enum roce_severity own = trouble->severities[trouble->run];

    roce_page_add(page, "%s  %s", roce_severity_mark(own), roce_trouble_title(diff, trouble).text);
    if (before && before != own)
        roce_page_add(page, ", was %s", roce_severity_mark(before));
    if (excuse_of(trouble))
        roce_page_add(page, "; does not count, since %s", excuse_of(trouble));
    roce_page_end_styled(page, label, styles[trouble->change]);
    if (trouble->change)
        roce_page_text(page, "", "%s",
                       trouble->cause
                           ? roce_cause_summary(diff->runs[trouble->run], trouble->cause).text
                           : roce_finding_summary(trouble->finding).text);
}

/* A cause's own finding would say the same again. */
static bool is_symptom(const struct roce_diff *diff, const struct roce_trouble *trouble)
{
    const struct roce_fabric *fabric = diff->runs[trouble->run];

    for (size_t i = 0; i < fabric->cause_count && trouble->is_explained; i++)
        if (fabric->causes[i].kind == ROCE_CAUSE_FINDING &&
            fabric->causes[i].finding == trouble->finding->kind)
            return false;
    return trouble->is_explained;
}

static void write_troubles(struct page *page, const struct roce_diff_report *report,
                           enum roce_trouble_state state, const char *label)
{
    const struct roce_diff *diff = report->diff;
    roce_finding_set symptoms = {0};
    size_t count = 0;

    for (const struct roce_trouble *it = diff->troubles;
         it < ROCE_END(diff->troubles, diff->trouble_count); it++) {
        if (it->state != state)
            continue;
        if (is_symptom(diff, it))
            roce_findings_add(&symptoms, it->finding->kind);
        else if (!it->is_explained && count++ < rows_of(report))
            write_trouble(page, diff, it, count == 1 ? label : "");
    }
    if (roce_findings_any(symptoms)) {
        roce_page_add(page, "Symptoms: ");
        roce_page_finding_names(page, symptoms);
        roce_page_end(page, count ? "" : label);
    }
    roce_page_left_out(page, rows_of(report), count);
}

/* Beyond a doubling, a factor reads better than a share. */
static struct roce_phrase ratio_text(const struct roce_figure *figure)
{
    const double before = figure->values[ROCE_BEFORE];
    const double after = figure->values[ROCE_AFTER];

    if (before <= 0 || after <= 0)
        return roce_phrase("%s", "");
    if (after >= 2 * before)
        return roce_phrase("x%.*f", after < 10 * before, after / before);
    const long percent = lround(100 * (after / before - 1));

    return percent ? roce_phrase("%+ld%%", ROCE_MAX(percent, -99)) : roce_phrase("0%%");
}

static struct roce_phrase judgement_text(const struct roce_figure *figure)
{
    if (figure->doubt)
        return roce_phrase("not judged: %s", roce_doubt_words[figure->doubt].reason);
    if (figure->change)
        return roce_phrase("%s", roce_change_names[figure->change]);
    if (figure->margin >= 2)
        return roce_phrase("within the margin, x%.*f", figure->margin < 10, figure->margin);
    if (figure->margin > 0)
        return roce_phrase("within the margin, %.0f%%", 100 * (figure->margin - 1));
    return roce_phrase("%s", figure->values[ROCE_BEFORE] + figure->values[ROCE_AFTER] > 0
                                 ? "no clear change"
                                 : "");
}

static void figure_rows(struct table *table, const void *context)
{
    const struct roce_diff_row *row = context;

    for (enum roce_measure it = 0; it < ROCE_MEASURE_COUNT; it++) {
        const struct roce_figure *figure = &row->figures[it];

        if (!roce_shows_measure(row, it))
            continue;
        roce_cell(table, capitalised(roce_measure_words[it].noun).text);
        roce_cell(table, roce_figure_text(row, it, ROCE_BEFORE).text);
        roce_cell(table, roce_figure_text(row, it, ROCE_AFTER).text);
        roce_cell(table, ratio_text(figure).text);
        roce_cell_styled(
            table, figure->change ? styles[figure->change] : ROCE_STYLE_FAINT,
            row->is_in[ROCE_BEFORE] && row->is_in[ROCE_AFTER] ? judgement_text(figure).text : "");
    }
}

static const char *only_in(const struct roce_diff_row *row)
{
    return !row->is_in[ROCE_AFTER]    ? ", only before"
           : !row->is_in[ROCE_BEFORE] ? ", only after"
                                      : "";
}

/* Ends the heading that was gathered. */
static void write_figures(struct page *page, const struct roce_diff_row *row)
{
    static const struct column columns[] = {
        {"", COLUMN_LEFT}, {"Before", 0}, {"After", 0}, {"Change", COLUMN_SPARE}, {"", COLUMN_LEFT},
    };

    roce_page_add(page, "%s", only_in(row));
    roce_page_headline(page, ROCE_STYLE_HEADING);
    roce_table(page, columns, ROCE_COUNT(columns), figure_rows, row);
}

static bool has_changed(const struct roce_diff_row *row)
{
    return roce_row_has(row, ROCE_CHANGE_WORSE) || roce_row_has(row, ROCE_CHANGE_BETTER);
}

static void write_job(struct page *page, const struct roce_diff *diff,
                      const struct roce_diff_job *job)
{
    const struct roce_job *latest = job->jobs[job->jobs[ROCE_AFTER] ? ROCE_AFTER : ROCE_BEFORE];

    roce_page_add(page, "%s: %s, %s from %s", capitalised(roce_diff_job_name(diff, job).text).text,
                  roce_pattern_name(latest->pattern),
                  roce_plural(latest->member_count, "host").text,
                  roce_address_text(&latest->members[0].address).text);
    if (job->operation_bytes)
        roce_page_add(page, ", operations that move %s",
                      roce_bytes_text(job->operation_bytes).text);
    write_figures(page, &job->row);
}

static void write_target(struct page *page, const struct roce_diff_target *target)
{
    roce_page_add(page, "%s (%s)", capitalised(roce_diff_target_name(target).text).text,
                  roce_protocol_name(target->protocol));
    write_figures(page, &target->row);
}

/* Jobs and targets that changed come first. */
static void write_groups(struct page *page, const struct roce_diff_report *report)
{
    const struct roce_diff *diff = report->diff;
    size_t count = 0;

    for (int changed = 1; changed >= 0; changed--) {
        for (size_t i = 0; i < diff->job_count; i++)
            if (has_changed(&diff->jobs[i].row) == changed && count++ < rows_of(report))
                write_job(page, diff, &diff->jobs[i]);
        for (size_t i = 0; i < diff->target_count; i++)
            if (has_changed(&diff->targets[i].row) == changed && count++ < rows_of(report))
                write_target(page, &diff->targets[i]);
    }
    roce_page_left_out(page, rows_of(report), count);
}

/* A lone job or target may be all of the traffic. */
static bool is_told(const struct roce_diff *diff)
{
    return (diff->job_count == 1 && diff->jobs[0].row.bytes == diff->all.bytes &&
            !*only_in(&diff->jobs[0].row)) ||
           (diff->target_count == 1 && diff->targets[0].row.bytes == diff->all.bytes &&
            !*only_in(&diff->targets[0].row));
}

static void write_all(struct page *page, const struct roce_diff *diff)
{
    if (!diff->shared_pairs)
        roce_page_add(page, "All traffic, though the runs have no host pair in common");
    else if (diff->shared_pairs < diff->pair_count)
        roce_page_add(page, "Traffic that both runs have: %s",
                      roce_plural(diff->shared_pairs, "host pair").text);
    else
        roce_page_add(page, "All traffic");
    write_figures(page, &diff->all);
}

static void pair_line(struct table *table, const struct roce_diff_pair *pair, enum roce_run run)
{
    static const char marks[ROCE_CHANGE_COUNT][3] = {
        [ROCE_CHANGE_BETTER] = "+ ", [ROCE_CHANGE_WORSE] = "! "};

    if (run == ROCE_BEFORE)
        roce_cell(table, roce_address_text(&pair->source).text);
    else
        roce_cell(table, roce_phrase("-> %s", roce_address_text(&pair->destination).text).text);
    roce_cell_styled(table, ROCE_STYLE_FAINT, roce_run_names[run]);
    for (enum roce_measure it = ROCE_MEASURE_GOODPUT; it < ROCE_MEASURE_COUNT; it++) {
        const enum roce_change change =
            run == ROCE_AFTER ? pair->row.figures[it].change : ROCE_CHANGE_UNCLEAR;

        roce_cell_styled(
            table, styles[change],
            roce_phrase("%s%s", marks[change], roce_figure_text(&pair->row, it, run).text).text);
    }
}

static void pair_rows(struct table *table, const void *context)
{
    const struct roce_diff_report *report = context;

    for (size_t i = 0; i < ROCE_MIN(report->diff->pair_count, rows_of(report)); i++) {
        pair_line(table, &report->diff->pairs[i], ROCE_BEFORE);
        pair_line(table, &report->diff->pairs[i], ROCE_AFTER);
    }
}

static void write_pairs(struct page *page, const struct roce_diff_report *report)
{
    const struct roce_diff *diff = report->diff;
    struct column columns[TABLE_COLUMNS] = {{"Hosts", COLUMN_LEFT | COLUMN_YIELDS},
                                            {"", COLUMN_LEFT}};
    size_t count = 2;
    size_t worse = 0;
    size_t better = 0;

    for (enum roce_measure it = ROCE_MEASURE_GOODPUT; it < ROCE_MEASURE_COUNT; it++)
        columns[count++] =
            (struct column){roce_measure_words[it].heading,
                            COLUMN_OPTIONAL | (it == ROCE_MEASURE_LATENCY_TAIL ? COLUMN_SPARE : 0)};
    for (size_t i = 0; i < diff->pair_count; i++) {
        worse += roce_row_has(&diff->pairs[i].row, ROCE_CHANGE_WORSE);
        better += roce_row_has(&diff->pairs[i].row, ROCE_CHANGE_BETTER);
    }
    roce_page_add(page, "Host pairs: %s in both runs", roce_count_text(diff->shared_pairs).text);
    if (worse)
        roce_page_item(page, "%s worse (!)", roce_count_text(worse).text);
    if (better)
        roce_page_item(page, "%s better (+)", roce_count_text(better).text);
    if (diff->shared_pairs < diff->pair_count)
        roce_page_add(page, "; %s in only one",
                      roce_count_text(diff->pair_count - diff->shared_pairs).text);
    roce_page_headline(page, ROCE_STYLE_HEADING);
    roce_table(page, columns, count, pair_rows, report);
    roce_page_left_out(page, rows_of(report), diff->pair_count);
}

void roce_diff_text(struct roce_printer *printer, const struct roce_diff_report *report)
{
    const struct roce_diff *diff = report->diff;
    struct page page = {.printer = printer, .color = report->color, .width = report->width};

    roce_page_add(&page, "%s", roce_diff_summary(diff).text);
    roce_page_headline(&page, diff->verdict ? styles[diff->verdict] : ROCE_STYLE_HEADING);
    write_troubles(&page, report, ROCE_TROUBLE_NEW, "New");
    write_troubles(&page, report, ROCE_TROUBLE_GONE, "Gone");
    write_troubles(&page, report, ROCE_TROUBLE_STAYS, "In both");
    write_run(&page, report, ROCE_BEFORE);
    write_run(&page, report, ROCE_AFTER);
    write_groups(&page, report);
    if (diff->pair_count && !is_told(diff))
        write_all(&page, diff);
    if (diff->pair_count > 1)
        write_pairs(&page, report);
}
