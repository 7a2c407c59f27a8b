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
