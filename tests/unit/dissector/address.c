#include "probe.h"

Test(address, parses_what_tools_print)
{
    static const char *const cases[][2] = {
        {"192.0.2.1", "192.0.2.1"},
        {"::ffff:192.0.2.1", "192.0.2.1"},
        {"0000:0000:0000:0000:0000:ffff:c000:0201", "192.0.2.1"},
        {"00:00:00:00:00:00:00:00:00:00:255:255:192:00:02:01", "192.0.2.1"},
        {"0/10200C0FFFF0000", "192.0.2.1"},
        {"(80FE/100000000000000)", "fe80::1"},
        {"254:128:00:00:00:00:00:00:00:00:00:00:00:00:00:09", "fe80::9"},
        {"2001:DB8:0::1", "2001:db8::1"},
        {"lid:12", "lid:12"},
        {"lid:0xC000", "lid:49152"},
    };

    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct roce_address address;

        cr_assert(roce_address_parse(cases[i][0], &address), "%s", cases[i][0]);

        struct roce_text text = roce_address_text(&address);
        cr_expect_str_eq(text.text, cases[i][1]);
    }
}

Test(address, refuses_the_rest)
{
    static const char *const cases[] = {
        "",
        "host",
        "192.0.2",
        "192.0.2.1 ",
        "192.0.2.1/24",
        "10/17",
        "lid:",
        "lid:-1",
        "lid:65536",
        "lid:0x",
        "lid:1x",
        "1:2:3",
        "0:0:0:0:0:0:0:0:0:0:0:0:0:0:0:256",
        "0/110200C0FFFF00000",
        "(0/10200C0FFFF0000",
    };
    struct roce_address address;

    for (size_t i = 0; i < ROCE_COUNT(cases); i++)
        cr_expect_not(roce_address_parse(cases[i], &address), "%s", cases[i]);
}
