/* What the capture is, and whether it can be trusted. */
#include "caps.h"
#include "report/contents.h"
#include "sampling.h"
#include "text.h"

#define BRIEF_PROBLEMS 2

static void write_interfaces(struct page *page, const struct roce_report *report)
{
    const struct roce_inputs *inputs = &report->inputs;
    size_t described = 0;

    for (size_t i = 0; i < inputs->interface_count; i++) {
        const struct roce_input_interface *interface = &inputs->interfaces[i];
        bool is_telling = interface->name || (interface->speed && !roce_has_points(report));
        if (!is_telling || ++described > roce_text_top(report))
            continue;
        roce_page_item(page, "%s",
                       interface->name ? interface->name : roce_phrase("number %zu", i).text);
        if (interface->speed)
            roce_page_add(page, " at %s", roce_rate_text((int64_t)interface->speed).text);
    }
    if (described > roce_text_top(report))
        roce_page_add(page, " and %zu more", described - roce_text_top(report));
    roce_page_end(page, described > 1 ? "Interfaces" : "Interface");
}

static void write_settings(struct page *page, const struct roce_inputs *inputs)
{
    if (inputs->link_speed)
        roce_page_text(page, "Link speed", "%s", roce_rate_text((int64_t)inputs->link_speed).text);
    if (inputs->filter)
        roce_page_text(page, "Filter", "%s", inputs->filter);
}

static void write_window(struct page *page, const struct roce_report *report)
{
    const struct roce_window_view *window = report->scope.window;
    if (!window)
        return;

    const struct roce_capture_counts *whole = &window->whole;
    roce_page_text(page, "Window",
                   "Only %s to %s, of a capture of %s and %s. The figures are the window's. "
                   "Findings are those that touch it, judged on the whole capture, whose times, "
                   "frame numbers and connection numbers still hold.",
                   roce_offset_text(report, window->from_ns).text,
                   roce_offset_text(report, ROCE_MIN(window->to_ns, whole->last_ns)).text,
                   roce_duration_text(whole->last_ns - whole->first_ns).text,
                   roce_plural(whole->packets, "packet").text);
}

static void write_packets(struct page *page, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    const struct roce_capture_counts *capture = &snapshot->capture;
    int64_t duration = roce_capture_duration(snapshot);

    if (capture->packets == 0) {
        roce_page_text(page, "Packets", "none");
        return;
    }
    roce_page_text(page, "Time", "%s from %s",
                   duration < 0 ? "an unknown span" : roce_duration_text(duration).text,
                   roce_date_text(capture->first_ns).text);
    roce_page_add(page, "%s (%s)%s: ", roce_count_text(capture->packets).text,
                  roce_bytes_text(capture->bytes).text,
                  roce_has_points(report) ? " at all points" : "");
    for (unsigned i = 0; i < ROCE_CARRIER_COUNT; i++)
        if (capture->carriers[i])
            roce_page_item(page, "%s %s", roce_count_text(capture->carriers[i]).text,
                           roce_carrier_name(i));
    if (snapshot->totals.pause_frames)
        roce_page_item(page, "%s pause", roce_count_text(snapshot->totals.pause_frames).text);
    for (unsigned i = 0; i < ROCE_OTHER_COUNT; i++)
        if (capture->others[i])
            roce_page_item(page, "%s %s", roce_count_text(capture->others[i]).text,
                           roce_other_name(i));
    if (roce_has_points(report))
        roce_page_add(page, "; %s distinct",
                      roce_count_text(snapshot->totals.counters.packets).text);
    roce_page_end(page, "Packets");

    for (unsigned i = 0; i < ROCE_WRAPPER_COUNT; i++)
        if (capture->wrappers >> i & 1)
            roce_page_item(page, "%s", roce_wrapper_name(i));
    roce_page_end(page, "Wrapped in");
}

static void write_connections(struct page *page, const struct roce_totals *totals)
{
    struct roce_work work = roce_counters_work(&totals->counters);

    roce_page_add(page, "%s",
                  totals->connections ? roce_count_text(totals->connections).text : "none");
    if (work.messages)
        roce_page_add(page, "%s completed %s (%s)", totals->connections ? ", which" : "; datagrams",
                      roce_plural(work.messages, "message").text, roce_bytes_text(work.bytes).text);
    roce_page_end(page, "Connections");
    if (totals->unpaired)
        roce_page_text(page, "",
                       "%s unpaired, with \"-\" for one QP number: a packet names only the QP that "
                       "it goes to, and nothing here ties it to a reverse direction. One "
                       "connection may thus be listed as two halves.",
                       roce_count_text(totals->unpaired).text);
    if (totals->evicted)
        roce_page_text(page, "",
                       "%s evicted to stay within --max-connections: counted in the totals, but "
                       "not listed, and counted again if they resumed.",
                       roce_count_text(totals->evicted).text);
}

static void add_count(struct page *page, uint64_t count, const char *noun)
{
    if (count)
        roce_page_item(page, "%s", roce_plural(count, noun).text);
}

static void write_events(struct page *page, const struct roce_counters *counters)
{
    add_count(page, counters->retransmitted_packets, "resent packet");
    add_count(page, counters->timeouts, "timeout");
    add_count(page, counters->nak_sequence, "sequence NAK");
    add_count(page, counters->nak_rnr, "RNR NAK");
    add_count(page, counters->nak_fatal, "fatal NAK");
    add_count(page, counters->out_of_order_packets, "late packet");
    add_count(page, counters->ecn_ce, "CE mark");
    add_count(page, counters->cnp, "CNP");
    if (counters->unknown)
        roce_page_item(page, page->length ? "and some unknown (see Trust)"
                                          : "some unknown (see Trust), and no others");
    else if (page->length == 0)
        roce_page_add(page, "no resends, timeouts, NAKs, CE marks or CNPs");
    roce_page_end(page, "Events");
}

static void write_checksums(struct page *page, const struct roce_report *report)
{
    const struct roce_totals *totals = &report->scope.snapshot->totals;
    const char *about = roce_has_points(report) || totals->counters.estimated ? "about " : "";

    if (totals->icrc_ok)
        roce_page_item(page, "%s%s good", about, roce_count_text(totals->icrc_ok).text);
    if (totals->counters.icrc_bad)
        roce_page_item(page, "%s bad", roce_count_text(totals->counters.icrc_bad).text);
    if (totals->icrc_unchecked)
        roce_page_item(page, "%s%s not checked%s", about,
                       roce_count_text(totals->icrc_unchecked).text,
                       report->inputs.icrc_skipped ? " (--no-icrc)" : "");
    add_count(page, totals->vcrc_bad, "bad VCRC");
    add_count(page, totals->mpa_crc_bad, "bad MPA CRC");
    roce_page_end(page, "ICRC");
}

/* The remarks on trust: one label for all, and a verdict if there were none. */
static void end_remark(struct page *page, size_t *remarks, enum roce_style style)
{
    if (page->length > 0)
        roce_page_end_styled(page, (*remarks)++ ? "" : "Trust", style);
}

static void remark_on_inputs(struct page *page, const struct roce_report *report, size_t *remarks)
{
    const struct roce_inputs *inputs = &report->inputs;
    size_t limit = report->brief ? BRIEF_PROBLEMS : SIZE_MAX;
    size_t damaged = 0;

    for (size_t i = 0; i < inputs->file_count; i++) {
        if (inputs->files[i].problem && damaged++ < limit)
            roce_page_add(page, "INCOMPLETE: %s. The report covers what came before.",
                          inputs->files[i].problem);
        end_remark(page, remarks, ROCE_STYLE_WARNING);
    }
    if (damaged > limit)
        roce_page_add(page, "INCOMPLETE: %s too.", roce_plural(damaged - limit, "other file").text);
    end_remark(page, remarks, ROCE_STYLE_WARNING);
    if (inputs->interrupted)
        roce_page_add(page, "INCOMPLETE: interrupted. The report covers what had been read.");
    end_remark(page, remarks, ROCE_STYLE_WARNING);
    if (inputs->out_of_memory)
        roce_page_add(page, "INCOMPLETE: memory ran out, so some figures are too low. Try a lower "
                            "--max-connections.");
    end_remark(page, remarks, ROCE_STYLE_WARNING);
}

static void remark_on_counts(struct page *page, const struct roce_capture_counts *capture,
                             size_t *remarks)
{
    const struct {
        uint64_t packets;
        const char *fate;
    } counts[] = {
        {capture->dropped_packets, "dropped by the capture, by its own account."},
        {capture->mirror_drops, "dropped by the mirror, by its ERSPAN sequence numbers."},
        {capture->duplicate_packets, "captured twice, and counted once."},
        {capture->truncated_packets,
         "cut short by the capture. Sizes are taken from their headers."},
        {capture->malformed_packets, "malformed; `rocescope dump` says how."},
    };
    for (size_t i = 0; i < ROCE_COUNT(counts); i++) {
        if (counts[i].packets)
            roce_page_add(page, "%s %s", roce_plural(counts[i].packets, "packet").text,
                          counts[i].fate);
        end_remark(page, remarks, ROCE_STYLE_PLAIN);
    }
    for (size_t i = 0; i < SFLOW_REMARKS; i++) {
        roce_page_add(page, "%s", roce_sflow_remark(&capture->sflow, i).text);
        end_remark(page, remarks, ROCE_STYLE_PLAIN);
    }
    for (enum roce_limit limit = 0; limit < ROCE_LIMIT_COUNT; limit++) {
        const struct limit_words *words = limit_words(limit);
        if (capture->over_limit[limit])
            roce_page_add(page, "%s %s", roce_plural(capture->over_limit[limit], words->noun).text,
                          words->fate);
        end_remark(page, remarks, ROCE_STYLE_PLAIN);
    }
}

static const struct {
    enum roce_finding_kind kind;
    const char *remark;
} doubts[] = {
    {ROCE_FINDING_CLOCK_OFFSET, "The two directions were stamped by different clocks"},
    {ROCE_FINDING_CLOCK_ORDER, "The frames are not in order of time"},
    {ROCE_FINDING_CLOCK_COARSE, "The timestamps are too coarse"},
    {ROCE_FINDING_CLOCK_STEP, "Time leaps in the midst of the traffic"},
    {ROCE_FINDING_CLOCK_STRAY, "Some timestamps are wild"},
    {ROCE_FINDING_SHORT_SNAPLEN, "The snap length cuts into the transport headers"},
    {ROCE_FINDING_CAPTURE_GAP, "The capture missed packets that the network delivered"},
    {ROCE_FINDING_SEQUENCE_GAP, "Packets are missing, and nothing shows who lost them"},
    {ROCE_FINDING_ONE_DIRECTION, "Some connections show in one direction only"},
    {ROCE_FINDING_SAMPLED, "What is known from samples is an estimate"},
    {ROCE_FINDING_ICRC_REWRITTEN, "Packets were rewritten on their way into the capture"},
};

static void remark_on_findings(struct page *page, const struct roce_report *report, size_t *remarks)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    roce_finding_set found = {0};
    for (size_t i = 0; i < snapshot->finding_count; i++)
        roce_findings_add(&found, snapshot->findings[i].kind);

    for (size_t i = 0; i < ROCE_COUNT(doubts); i++) {
        if (roce_findings_have(found, doubts[i].kind))
            roce_page_add(page, "%s (%s).", doubts[i].remark,
                          roce_finding_name(doubts[i].kind).text);
        else if (roce_findings_have(report->inputs.ignored, doubts[i].kind))
            roce_page_add(page, "Not judged in full: %s is ignored.",
                          roce_finding_name(doubts[i].kind).text);
        end_remark(page, remarks, ROCE_STYLE_PLAIN);
    }
}

static void remark_on_withheld(struct page *page, unsigned withheld, size_t *remarks)
{
    if (!withheld)
        return;
    roce_page_add(page, "Not given, since this capture cannot tell: ");
    for (unsigned bit = 0; bit < ROCE_WITHHELD_COUNT; bit++)
        if (withheld >> bit & 1)
            roce_page_item(page, "%s", roce_withheld_words(bit)->noun);
    roce_page_add(page, ".");
    end_remark(page, remarks, ROCE_STYLE_WARNING);
}

void roce_text_trust(struct page *page, const struct roce_report *report)
{
    const struct roce_capture_counts *capture = &report->scope.snapshot->capture;
    size_t remarks = 0;

    remark_on_inputs(page, report, &remarks);
    remark_on_counts(page, capture, &remarks);
    remark_on_findings(page, report, &remarks);
    remark_on_withheld(page, report->scope.snapshot->withheld, &remarks);
    if (remarks == 0 && capture->rdma_packets > 0)
        roce_page_add(page, "No sign that the capture dropped, cut or duplicated packets.");
    end_remark(page, &remarks, ROCE_STYLE_GOOD);
}

static void write_remark(void *page, const char *label, const char *text)
{
    roce_page_text(page, label, "%s", text);
}

void roce_text_capture(struct page *page, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    roce_page_heading(page, "Capture");
    roce_text_inputs(page, report);
    if (!report->brief)
        write_interfaces(page, report);
    roce_text_clocks(page, report);
    roce_text_load(page, report);
    write_settings(page, &report->inputs);
    write_window(page, report);
    write_packets(page, report);
    roce_text_sflow(page, &snapshot->capture.sflow);
    if (roce_has_analysed(snapshot)) {
        write_connections(page, &snapshot->totals);
        if (roce_is_sampled(snapshot))
            roce_text_estimates(page, report);
        else
            write_events(page, &snapshot->totals.counters);
        roce_remark_on_unanalysed(snapshot, write_remark, page);
    }
    if (!report->brief)
        write_checksums(page, report);
}

static void write_other_rows(struct page *page, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    size_t shown = ROCE_MIN(snapshot->other_row_count, roce_text_top(report));

    for (const struct roce_other_row *row = snapshot->other_rows;
         row < snapshot->other_rows + shown; row++)
        roce_page_item(page, "%s: %s", roce_other_row_text(row).text,
                       roce_count_text(row->packets).text);
    if (shown < snapshot->other_row_count)
        roce_page_add(page, " and more");
    roce_page_end(page, "Busiest");
}

void roce_text_no_rdma(struct page *page, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    if (roce_has_analysed(snapshot))
        return;
    if (report->scope.window && report->scope.window->whole.rdma_packets > 0) {
        roce_page_heading(page, "No RDMA packets in this window");
        roce_page_text(page, NULL, "The capture has %s at other times.",
                       roce_count_text(report->scope.window->whole.rdma_packets).text);
        return;
    }
    roce_page_heading(page, "%s", roce_nothing_analysed_text(snapshot).text);
    write_other_rows(page, report);
    roce_remark_on_unanalysed(snapshot, write_remark, page);
    roce_remark_on_absence(report, write_remark, page);
}
