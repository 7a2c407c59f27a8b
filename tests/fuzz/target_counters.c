/* The reader of counter dumps, and the rules and reports that trust it. A form feed starts a file.
 */
#include <stdlib.h>

#include "counters/dumps.h"
#include "fuzz.h"
#include "report/series.h"

/* Its first line is its path too. */
static void add_file(struct roce_dumps *dumps, const uint8_t *data, size_t size)
{
    char *bytes = malloc(size + 1);
    char *path = strndup((const char *)data, ROCE_MIN(size, 80));
    struct roce_dump_file file;

    REQUIRE(bytes && path);
    memcpy(bytes, data, size);
    path[strcspn(path, "\n")] = '\0';
    REQUIRE(roce_dumps_add(dumps, path, *path == '=' ? path + 1 : NULL, bytes, size, &file));
    REQUIRE(!file.damaged_lines == !file.first_damaged && file.first_damaged <= size);
    REQUIRE(file.is_dump || !file.counters);
    free(bytes);
    free(path);
}

static void check_nic(const struct roce_nic *nic)
{
    REQUIRE(nic->dumps > 0 && nic->address_count <= ROCE_NIC_ADDRESSES && nic->interval_ns >= 0);
    for (size_t event = 0; event < ROCE_NIC_EVENT_COUNT; event++) {
        REQUIRE(nic->counts[event] >= ROCE_UNKNOWN && nic->totals[event] >= ROCE_UNKNOWN);
        REQUIRE(nic->counts[event] < 0 || (nic->dumps > 1 && nic->totals[event] >= 0));
    }
}

static void report_on(const struct roce_nic *nics, size_t count)
{
    static const struct roce_selection all;
    static struct roce_printer printer;
    struct roce_input_file file = {"dump", .format = "counters"};
    struct roce_fabric *fabric = roce_fabric_with_nics(NULL, 0, nics, count, (roce_finding_set){0});
    const struct roce_writer *table;
    char discarded[1];

    REQUIRE(fabric);
    for (size_t i = 0; i < fabric->cause_count; i++)
        REQUIRE(fabric->causes[i].counted.nic->nic->dumps > 1);

    struct roce_report report = {roce_scope_of(fabric->snapshot, &all), fabric,
                                 .inputs = {.file_count = 1, .files = &file}};

    roce_printer_to_string(&printer, discarded, sizeof discarded);
    roce_report_text(&printer, &report);
    roce_report_json(&printer, &report);
    for (size_t i = 0; (table = roce_csv_table_at(i)); i++)
        if (table->needs == ROCE_SERIES_NONE)
            table->write(&printer, &report, NULL);
    roce_fabric_free(fabric);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct roce_dumps *dumps = roce_dumps_new();
    const struct roce_nic *nics;
    size_t count;

    REQUIRE(dumps);
    for (size_t at = 0; at < size;) {
        const uint8_t *feed = memchr(data + at, '\f', size - at);
        const size_t length = feed ? (size_t)(feed - data) - at : size - at;

        add_file(dumps, data + at, length);
        at += length + 1;
    }
    REQUIRE(roce_dumps_conclude(dumps, &nics, &count));
    for (size_t i = 0; i < count; i++)
        check_nic(&nics[i]);
    report_on(nics, count);
    roce_dumps_free(dumps);
    return 0;
}
