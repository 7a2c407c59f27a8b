#include "report/printer.h"

#include <errno.h>

#include "base/bytes.h"

static void start(struct roce_printer *printer, FILE *file, char *string, size_t size)
{
    printer->used = 0;
    printer->error = 0;
    printer->file = file;
    printer->string = string;
    printer->string_room = size;
    memset(printer->address_lengths, 0, sizeof printer->address_lengths);
}

void roce_printer_to_file(struct roce_printer *printer, FILE *file)
{
    start(printer, file, NULL, 0);
}

void roce_printer_to_string(struct roce_printer *printer, char *string, size_t size)
{
    start(printer, NULL, string, size);
}

static int flush_to_file(const struct roce_printer *printer)
{
    errno = 0;
    if (fwrite(printer->buffer, 1, printer->used, printer->file) == printer->used &&
        fflush(printer->file) == 0)
        return 0;
    return errno ? errno : EIO;
}

static int flush_to_string(struct roce_printer *printer)
{
    if (printer->string_room == 0)
        return ENOSPC;
    size_t length = ROCE_MIN(printer->used, printer->string_room - 1);
    memcpy(printer->string, printer->buffer, length);
    printer->string += length;
    printer->string_room -= length;
    *printer->string = '\0';
    return length == printer->used ? 0 : ENOSPC;
}

bool roce_printer_flush(struct roce_printer *printer)
{
    if (!printer->error)
        printer->error = printer->file ? flush_to_file(printer) : flush_to_string(printer);
    printer->used = 0;
    return !printer->error;
}

void roce_print_in_pieces(struct roce_printer *printer, const char *bytes, size_t length)
{
    while (length > 0) {
        if (printer->used == ROCE_PRINTER_BUFFER)
            roce_printer_flush(printer);
        size_t piece = ROCE_MIN(length, ROCE_PRINTER_BUFFER - printer->used);
        memcpy(printer->buffer + printer->used, bytes, piece);
        printer->used += piece;
        bytes += piece;
        length -= piece;
    }
}

static unsigned decimal_digits(uint64_t value)
{
    unsigned digits = 1;
    for (; value >= 10000; value /= 10000)
        digits += 4;
    return digits + (value >= 10) + (value >= 100) + (value >= 1000);
}

/* Two digits at a time, which halves the divisions. */
static void store_digits(char *to, uint64_t value, unsigned digits)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; digits >= 2; value /= 100) {
        digits -= 2;
        memcpy(to + digits, pairs + value % 100 * 2, 2);
    }
    if (digits)
        *to = (char)('0' + value);
}

char *roce_format_uint(char *to, uint64_t value)
{
    unsigned digits = decimal_digits(value);
    store_digits(to, value, digits);
    return to + digits;
}

void roce_print_padded(struct roce_printer *printer, uint64_t value, unsigned digits)
{
    digits = ROCE_MAX(digits, decimal_digits(value));
    store_digits(roce_printer_reserve(printer, digits), value, digits);
    printer->used += digits;
}

void roce_print_uint(struct roce_printer *printer, uint64_t value)
{
    roce_print_padded(printer, value, 1);
}

void roce_print_hex(struct roce_printer *printer, uint64_t value, unsigned digits)
{
    unsigned needed = (unsigned)(67 - __builtin_clzll(value | 1)) / 4;
    digits = ROCE_MAX(digits, needed);
    char *to = roce_printer_reserve(printer, digits);
    for (unsigned i = digits; i-- > 0; value >>= 4)
        to[i] = "0123456789abcdef"[value & 0xF];
    printer->used += digits;
}

void roce_print_spaces(struct roce_printer *printer, size_t count)
{
    while (count-- > 0)
        roce_print_char(printer, ' ');
}

/* A capture repeats a few addresses endlessly, so their text is kept. */
void roce_print_address(struct roce_printer *printer, const struct roce_address *address)
{
    uint64_t folded = roce_be64(address->bytes) ^ roce_be64(address->bytes + 8);
    size_t slot = (folded * UINT64_C(0x9E3779B97F4A7C15) >> 56) % ROCE_PRINTER_ADDRESSES;
    struct roce_text *text = &printer->addresses[slot].text;

    if (!printer->address_lengths[slot] ||
        !roce_address_equal(&printer->addresses[slot].address, address)) {
        printer->addresses[slot].address = *address;
        *text = roce_address_text(address);
        printer->address_lengths[slot] = (uint8_t)strlen(text->text);
    }
    memcpy(roce_printer_reserve(printer, sizeof *text), text, sizeof *text);
    printer->used += printer->address_lengths[slot];
}
