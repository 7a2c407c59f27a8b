/* The verb mix: completed messages, and the packets that carried them. */
#include <errno.h>

#include "text.h"

const char *const roce_verb_headings[ROCE_VERB_COUNT] = {
    [ROCE_VERB_SEND] = "SEND",
    [ROCE_VERB_WRITE] = "WRITE",
    [ROCE_VERB_READ] = "READ",
    [ROCE_VERB_ATOMIC] = "Atomic",
};

static void verb_rows(struct table *table, const void *context)
{
    const struct roce_counters *counters = context;
    struct roce_work all = roce_counters_work(counters);

    for (size_t verb = 0; verb < ROCE_VERB_COUNT; verb++) {
        const struct roce_work *work = &counters->completed[verb];
        if (work->messages == 0)
            continue;
        roce_cell(table, roce_verb_headings[verb]);
        roce_cell(table, roce_count_text(work->messages).text);
        roce_cell(table, roce_bytes_text(work->bytes).text);
        roce_cell(table, roce_share_text(work->bytes, all.bytes).text);
        roce_cell(table, roce_bytes_text(work->bytes / work->messages).text);
    }
}

static void opcode_rows(struct table *table, const void *context)
{
    const struct listing *listing = context;
    const struct roce_totals *totals = &listing->report->scope.snapshot->totals;
    uint64_t all = 0;
    for (size_t opcode = 0; opcode < ROCE_COUNT(totals->opcodes); opcode++)
        all += totals->opcodes[opcode];

    for (size_t i = 0; i < listing->ranking->count; i++) {
        uint8_t opcode = (uint8_t)listing->ranking->ranks[i].index;
        struct roce_phrase unnamed = roce_phrase("%s (0x%02x)", roce_opcode_name(opcode), opcode);
        roce_cell(table, roce_opcodes[opcode].name ? roce_opcodes[opcode].name : unnamed.text);
        roce_cell(table, roce_count_text(totals->opcodes[opcode]).text);
        roce_cell(table, roce_share_text(totals->opcodes[opcode], all).text);
    }
}

static void write_opcodes(struct page *page, const struct roce_report *report)
{
    static const struct column columns[] = {{"Opcode", COLUMN_LEFT}, {"Packets", 0}, {"Share", 0}};
    const struct roce_totals *totals = &report->scope.snapshot->totals;
    struct roce_ranking ranking;
    if (!roce_ranking_init(&ranking,
                           ROCE_MIN(roce_text_top(report), ROCE_COUNT(totals->opcodes)))) {
        page->printer->error = ENOMEM;
        return;
    }
    for (size_t opcode = 0; opcode < ROCE_COUNT(totals->opcodes); opcode++)
        if (totals->opcodes[opcode])
            roce_ranking_offer(&ranking, totals->opcodes[opcode], opcode);
    roce_ranking_sort(&ranking);

    if (ranking.count > 0) {
        roce_page_blank(page);
        roce_table(page, columns, ROCE_COUNT(columns), opcode_rows,
                   &(struct listing){report, &ranking});
    }
    roce_page_left_out(page, ranking.count, ranking.offered);
    if (ranking.count > 0 && roce_has_points(report))
        roce_page_text(page, NULL,
                       "With several points, the packets of each opcode are estimates.");
    roce_ranking_free(&ranking);
}

void roce_text_verbs(struct page *page, const struct roce_report *report)
{
    static const struct column columns[] = {
        {"Verb", COLUMN_LEFT}, {"Completed", 0}, {"Payload", 0}, {"Share", 0}, {"Mean size", 0},
    };
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    if (snapshot->capture.rdma_packets == 0 && !roce_is_sampled(snapshot))
        return;

    roce_page_heading(page, "Verb mix");
    if (roce_counters_work(&snapshot->totals.counters).messages > 0)
        roce_table(page, columns, ROCE_COUNT(columns), verb_rows, &snapshot->totals.counters);
    else
        roce_page_text(page, NULL,
                       roce_is_sampled(snapshot)
                           ? "Samples cannot show a message complete. The packets are estimates."
                           : "No message was seen to complete.");
    write_opcodes(page, report);
}
