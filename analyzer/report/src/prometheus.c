#include "report/prometheus.h"

#include "base/time.h"
#include "report/escape.h"

#define PREFIX          "rocescope_"
#define LONGEST_VALUE   128
#define FRACTION_DIGITS 9

void roce_prometheus_family(struct roce_printer *printer, const char *name, const char *type,
                            const char *help)
{
    const char *const pieces[] = {
        "# HELP " PREFIX, name, " ", help, ".\n# TYPE " PREFIX, name, " ", type, "\n"};
    for (size_t i = 0; i < ROCE_COUNT(pieces); i++)
        roce_print(printer, pieces[i]);
}

/* The format wants valid UTF-8 on one line, which escaping gives, and its own two escapes on top.
 */
static void write_value(struct roce_printer *printer, const char *value)
{
    char escaped[LONGEST_VALUE * ROCE_ESCAPE_GROWTH];
    for (const char *next = roce_escape(escaped, sizeof escaped, value); *next; next++) {
        if (*next == '"' || *next == '\\')
            roce_print_char(printer, '\\');
        roce_print_char(printer, *next);
    }
}

static void write_series(struct roce_printer *printer, const char *name,
                         const struct roce_labels *labels)
{
    size_t count = 0;
    roce_print(printer, PREFIX);
    roce_print(printer, name);
    for (; labels && count < ROCE_MAX_LABELS && labels->at[count].name; count++) {
        roce_print_char(printer, count ? ',' : '{');
        roce_print(printer, labels->at[count].name);
        roce_print(printer, "=\"");
        write_value(printer, labels->at[count].value ? labels->at[count].value : "");
        roce_print_char(printer, '"');
    }
    roce_print(printer, count ? "} " : " ");
}

void roce_prometheus_sample(struct roce_printer *printer, const char *name,
                            const struct roce_labels *labels, uint64_t value)
{
    write_series(printer, name, labels);
    roce_print_uint(printer, value);
    roce_print_char(printer, '\n');
}

void roce_prometheus_seconds(struct roce_printer *printer, const char *name,
                             const struct roce_labels *labels, uint64_t ns)
{
    write_series(printer, name, labels);
    roce_print_uint(printer, ns / ROCE_SECOND);
    roce_print_char(printer, '.');
    roce_print_padded(printer, ns % ROCE_SECOND, FRACTION_DIGITS);
    roce_print_char(printer, '\n');
}
