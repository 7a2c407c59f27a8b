#include <criterion/criterion.h>

#include "base/macros.h"
#include "report/escape.h"

Test(escape, leaves_only_valid_and_harmless_characters)
{
    static const char *const cases[][2] = {
        {"plain \\ \"text\"", "plain \\ \"text\""},
        {"\xc3\xa9\xe6\x8d\x95\xf0\x9f\x90\x9f", "\xc3\xa9\xe6\x8d\x95\xf0\x9f\x90\x9f"},
        {"\t\x1b\x7f", "\\x09\\x1b\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},                   /* CSI */
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},          /* line separator */
        {"\xc0\xaf", "\\xc0\\xaf"},                   /* overlong */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* surrogate */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* beyond Unicode */
        {"\x80z\xe6\x8d", "\\x80z\\xe6\\x8d"},        /* stray and unfinished */
    };
    char escaped[64];
    for (size_t i = 0; i < ROCE_COUNT(cases); i++)
        cr_expect_str_eq(roce_escape(escaped, sizeof escaped, cases[i][0]), cases[i][1]);
}

Test(escape, stops_between_characters)
{
    char escaped[5];
    cr_expect_str_eq(roce_escape(escaped, sizeof escaped, "ab\xe6\x8d\x95"), "ab");
    cr_expect_str_eq(roce_escape(escaped, sizeof escaped, "a\n"), "a");
    cr_expect_str_eq(roce_escape(escaped, sizeof escaped, "\na"), "\\x0a");
}
