#include <criterion/criterion.h>
#include <errno.h>
#include <inttypes.h>

#include "report/json.h"

static struct roce_printer printer;
static char text[4 * ROCE_PRINTER_BUFFER];

static void start(void)
{
    roce_printer_to_string(&printer, text, sizeof text);
}

static const char *printed(void)
{
    cr_assert(roce_printer_flush(&printer));
    return text;
}

static void check_number(uint64_t value)
{
    char expected[128];
    snprintf(expected, sizeof expected, "%" PRIu64 " %09" PRIu64 " %02" PRIx64, value, value,
             value);
    start();
    roce_print_uint(&printer, value);
    roce_print_char(&printer, ' ');
    roce_print_padded(&printer, value, 9);
    roce_print_char(&printer, ' ');
    roce_print_hex(&printer, value, 2);
    cr_assert_str_eq(printed(), expected);
}

Test(printer, numbers_match_printf_wherever_a_digit_is_added)
{
    for (uint64_t power = 1, digits = 1; digits <= ROCE_UINT_DIGITS; power *= 10, digits++) {
        check_number(power - 1);
        check_number(power);
    }
    for (unsigned bit = 0; bit < 64; bit++) {
        check_number(UINT64_C(1) << bit);
        check_number(UINT64_MAX >> bit);
    }
}

Test(printer, text_longer_than_the_buffer_arrives_whole)
{
    static char long_text[3 * ROCE_PRINTER_BUFFER];
    for (size_t i = 0; i + 1 < sizeof long_text; i++)
        long_text[i] = (char)('a' + i % 23);
    start();
    roce_print_char(&printer, '>');
    roce_print(&printer, long_text);
    cr_assert_str_eq(printed() + 1, long_text);
}

Test(printer, a_short_string_is_cut_and_terminated)
{
    char small[4];
    roce_printer_to_string(&printer, small, sizeof small);
    roce_print(&printer, "abcdef");
    cr_assert_not(roce_printer_flush(&printer));
    cr_assert_eq(printer.error, ENOSPC);
    cr_assert_str_eq(small, "abc");
}

Test(printer, addresses_that_share_a_slot_stay_apart)
{
    start();
    for (unsigned i = 0; i < 8 * ROCE_PRINTER_ADDRESSES; i++) {
        struct roce_address address = {{0x20, 0x01, [14] = (uint8_t)(i >> 8 & 3), (uint8_t)i}};
        const char *end = printed() + strlen(text);
        roce_print_address(&printer, &address);
        printed();
        cr_assert_str_eq(end, roce_address_text(&address).text);
    }
}

Test(json, commas_are_right_wherever_the_buffer_fills)
{
    const char *expected = "{\"a\":[],\"b\":[7,null,\"x\"],\"c\":{\"d\":true,\"e\":\"\\\"\"}}\n";
    for (size_t room = 0; room < strlen(expected) + 32; room++) {
        start();
        roce_print_spaces(&printer, ROCE_PRINTER_BUFFER - room);
        roce_json_object(&printer, NULL);
        roce_json_array(&printer, "a");
        roce_json_end_array(&printer);
        roce_json_array(&printer, "b");
        roce_json_known(&printer, NULL, 7);
        roce_json_known(&printer, NULL, -1);
        roce_json_name(&printer, NULL, "x");
        roce_json_end_array(&printer);
        roce_json_object(&printer, "c");
        roce_json_bool(&printer, "d", true);
        roce_json_string(&printer, "e", "\"");
        roce_json_end_object(&printer);
        roce_json_end_object(&printer);
        roce_json_end_line(&printer);
        cr_assert_str_eq(printed() + ROCE_PRINTER_BUFFER - room, expected);
    }
}
