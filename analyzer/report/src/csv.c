#include "csv.h"

#include "internal.h"
#include "report/escape.h"

#define TEXT_SIZE (ROCE_ESCAPE_GROWTH * 2048)

/* Returns whether the value is to follow. */
static bool start_cell(struct csv *csv, const char *name)
{
    if (csv->in_row)
        roce_print_char(csv->printer, ',');
    csv->in_row = true;
    if (!csv->is_heading)
        return true;
    for (size_t i = 0; i < ROCE_COUNT(csv->prefixes); i++)
        if (csv->prefixes[i])
            roce_print(csv->printer, csv->prefixes[i]);
    roce_print(csv->printer, name);
    return false;
}

void roce_csv_uint(struct csv *csv, const char *name, uint64_t value)
{
    if (start_cell(csv, name))
        roce_print_uint(csv->printer, value);
}

void roce_csv_known(struct csv *csv, const char *name, int64_t value)
{
    if (start_cell(csv, name) && value >= 0)
        roce_print_uint(csv->printer, (uint64_t)value);
}

void roce_csv_signed(struct csv *csv, const char *name, const int64_t *value)
{
    if (!start_cell(csv, name) || !value)
        return;
    if (*value < 0)
        roce_print_char(csv->printer, '-');
    roce_print_uint(csv->printer, *value < 0 ? -(uint64_t)*value : (uint64_t)*value);
}

void roce_csv_bool(struct csv *csv, const char *name, int value)
{
    if (start_cell(csv, name) && value >= 0)
        roce_print(csv->printer, value ? "true" : "false");
}

void roce_csv_seconds(struct csv *csv, const char *name, int64_t ns)
{
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    if (!start_cell(csv, name))
        return;
    if (ns < 0)
        roce_print_char(csv->printer, '-');
    roce_print_uint(csv->printer, size / NS_PER_SECOND);
    roce_print_char(csv->printer, '.');
    roce_print_padded(csv->printer, size % NS_PER_SECOND, 9);
}

/*
 * Spreadsheets may skip spaces to find a formula, and in many locales they split cells at
 * semicolons. After one, a sentence may still go on with a space and an --option.
 */
static bool starts_formula(const char *cell, const char *at)
{
    if (at != cell && at[-1] != ';')
        return false;
    const char *first = at + strspn(at, " \"");
    return *first && strchr("=+-@", *first) && (at == cell || strncmp(at, " --", 3) != 0);
}

void roce_csv_text(struct csv *csv, const char *name, const char *text)
{
    char safe[TEXT_SIZE];
    if (!start_cell(csv, name) || !text)
        return;

    /* That leaves no tab or line break either. */
    roce_escape(safe, sizeof safe, text);
    bool quoted = strpbrk(safe, "\",;") != NULL;
    if (quoted)
        roce_print_char(csv->printer, '"');
    for (const char *at = safe; *at; at++) {
        if (starts_formula(safe, at))
            roce_print_char(csv->printer, '\'');
        if (*at == '"')
            roce_print_char(csv->printer, '"');
        roce_print_char(csv->printer, *at);
    }
    if (quoted)
        roce_print_char(csv->printer, '"');
}

void roce_csv_list_add(struct csv_list *list, const char *item)
{
    size_t room = sizeof list->text - list->length;
    if (strlen(item) + 1 < room)
        list->length +=
            (size_t)snprintf(list->text + list->length, room, list->length ? " %s" : "%s", item);
}

void roce_csv_list_add_number(struct csv_list *list, uint64_t number)
{
    char digits[ROCE_UINT_DIGITS + 1];
    *roce_format_uint(digits, number) = '\0';
    roce_csv_list_add(list, digits);
}

void roce_csv_end_row(struct csv *csv)
{
    roce_print_char(csv->printer, '\n');
    csv->in_row = false;
    csv->is_heading = false;
}
