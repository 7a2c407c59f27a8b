#include <criterion/criterion.h>

#include "page.h"

static struct roce_printer printer;
static struct page page = {.printer = &printer, .margin = PAGE_MARGIN};
static char text[4096];

static void start(void)
{
    roce_printer_to_string(&printer, text, sizeof text);
}

TestSuite(layout, .init = start);

static const char *printed(void)
{
    cr_assert(roce_printer_flush(&printer));
    return text;
}

Test(layout, a_number_stays_with_its_unit)
{
    roce_page_text(&page, NULL, "%092d: 1.5 ms", 0);
    cr_assert_str_eq(strchr(printed(), '\n'), "\n  1.5 ms\n");
}

Test(layout, items_are_separated_by_commas)
{
    roce_page_item(&page, "frames ");
    roce_page_item(&page, "1");
    roce_page_item(&page, "2");
    roce_page_end(&page, "Where");
    roce_page_end(&page, "Empty");
    cr_assert_str_eq(printed(), "  Where         frames 1, 2\n");
}

Test(layout, a_quoted_command_stays_on_one_line)
{
    page.width = 60;
    roce_page_text(&page, NULL, "%044d: it's 'ip link show' now", 0);
    cr_assert_str_eq(strchr(printed(), '\n'), "\n  'ip link show' now\n");
}

static const struct column columns[] = {
    {"Name", COLUMN_LEFT | COLUMN_YIELDS},
    {"Zero", COLUMN_OPTIONAL},
    {"Count", 0},
};

static void one_row(struct table *table, const void *name)
{
    roce_cell(table, name);
    roce_cell(table, "0");
    roce_cell(table, "12");
}

Test(layout, an_optional_column_of_zeros_is_left_out)
{
    roce_table(&page, columns, ROCE_COUNT(columns), one_row, "longer");
    cr_assert_str_eq(printed(), "  Name    Count\n  longer     12\n");
}

Test(layout, a_cell_too_long_for_the_page_gets_a_line_of_its_own)
{
    char name[96] = {0};
    char expected[256];
    memset(name, 'n', sizeof name - 1);
    snprintf(expected, sizeof expected, "  Name  Count\n  %s\n           12\n", name);
    roce_table(&page, columns, ROCE_COUNT(columns), one_row, name);
    cr_assert_str_eq(printed(), expected);
}

static void named_rows(struct table *table, const void *name)
{
    roce_cell_name(table, name);
    roce_cell(table, "1");
}

Test(layout, a_name_is_escaped_and_measured_in_columns)
{
    static const struct column two[] = {{"Name", COLUMN_LEFT}, {"N", 0}};
    roce_table(&page, two, ROCE_COUNT(two), named_rows, "捕\x1b");
    cr_assert_str_eq(printed(), "  Name    N\n  捕\\x1b  1\n");
}

Test(layout, a_long_name_keeps_its_end)
{
    static const struct column two[] = {{"Name", COLUMN_LEFT}, {"N", 0}};
    roce_table(&page, two, ROCE_COUNT(two), named_rows, "datacentre-west.row-12.rack-07.leaf-3");
    cr_assert_str_eq(strchr(printed(), '\n'), "\n  ...est.row-12.rack-07.leaf-3  1\n");
}
