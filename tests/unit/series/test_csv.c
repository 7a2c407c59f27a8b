#include <criterion/criterion.h>

#include "csv.h"

Test(csv, text_is_quoted_and_never_a_formula)
{
    static const char *const cases[][2] = {
        {"plain", "plain"},
        {NULL, ""},
        {"a,b", "\"a,b\""},
        {"say \"no\"", "\"say \"\"no\"\"\""},
        {"=1+1", "'=1+1"},
        {"+1", "'+1"},
        {"-1", "'-1"},
        {"@SUM(A1)", "'@SUM(A1)"},
        {"  =1", "'  =1"},
        {"a;=1", "\"a;'=1\""},
        {"a; --top", "\"a; --top\""},
        {"a=1", "a=1"},
        {"\t=1\r\n", "\\x09=1\\x0d\\x0a"},
    };
    static struct roce_printer printer;
    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        char written[64];
        roce_printer_to_string(&printer, written, sizeof written);
        roce_csv_text(&(struct csv){.printer = &printer}, "name", cases[i][0]);
        roce_printer_flush(&printer);
        cr_expect_str_eq(written, cases[i][1]);
    }
}
