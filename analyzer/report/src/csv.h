/*
 * Writing CSV. A table is one function that names each cell as it writes it; run once more with
 * `is_heading`, it writes the names, so the two cannot disagree.
 */
#ifndef ROCE_REPORT_CSV_H
#define ROCE_REPORT_CSV_H

#include "report/printer.h"

struct csv {
    struct roce_printer *printer;
    bool is_heading;
    bool in_row;
    const char *prefixes[2]; /* of the names, or NULL */
};

void roce_csv_uint(struct csv *csv, const char *name, uint64_t value);
void roce_csv_known(struct csv *csv, const char *name, int64_t value); /* empty for ROCE_UNKNOWN */
void roce_csv_bool(struct csv *csv, const char *name, int value);      /* likewise */
void roce_csv_signed(struct csv *csv, const char *name, const int64_t *value); /* empty for NULL */
void roce_csv_seconds(struct csv *csv, const char *name, int64_t ns);

/* Any text, which no spreadsheet will take for a formula; empty for NULL. */
void roce_csv_text(struct csv *csv, const char *name, const char *text);

/* Items with spaces between them, for one cell. */
struct csv_list {
    size_t length;
    char text[2048];
};

void roce_csv_list_add(struct csv_list *list, const char *item);
void roce_csv_list_add_number(struct csv_list *list, uint64_t number);

/* Also ends the heading. */
void roce_csv_end_row(struct csv *csv);

#endif
