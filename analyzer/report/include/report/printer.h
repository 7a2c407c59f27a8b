/*
 * Buffered output with its own integer formatting. A report on half a million connections, or a
 * dump, writes hundreds of millions of numbers, and printf() would take most of the time.
 */
#ifndef ROCE_REPORT_PRINTER_H
#define ROCE_REPORT_PRINTER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "dissector/address.h"

#define ROCE_PRINTER_BUFFER    (64 << 10) /* what a pipe holds */
#define ROCE_PRINTER_ADDRESSES 256
#define ROCE_UINT_DIGITS       20

struct roce_printer {
    size_t used;
    int error; /* the errno of the first failure; from then on, output is discarded */
    FILE *file;
    char *string;
    size_t string_room;
    uint8_t address_lengths[ROCE_PRINTER_ADDRESSES]; /* 0 marks a free slot */
    struct {
        struct roce_address address;
        struct roce_text text;
    } addresses[ROCE_PRINTER_ADDRESSES];
    char buffer[ROCE_PRINTER_BUFFER];
};

void roce_printer_to_file(struct roce_printer *printer, FILE *file);

/* After a flush, `string` holds as much as fits in `size` bytes, with a terminator. */
void roce_printer_to_string(struct roce_printer *printer, char *string, size_t size);

/* False if anything written so far was lost; `error` says why. */
bool roce_printer_flush(struct roce_printer *printer);

/* Given a literal, these inline functions reduce to a few stores. */

/* Room for `length` bytes, at most ROCE_PRINTER_BUFFER. Add what you fill to `used`. */
ROCE_INLINE char *roce_printer_reserve(struct roce_printer *printer, size_t length)
{
    if (ROCE_UNLIKELY(length > ROCE_PRINTER_BUFFER - printer->used))
        roce_printer_flush(printer);
    return printer->buffer + printer->used;
}

void roce_print_in_pieces(struct roce_printer *printer, const char *bytes, size_t length);

ROCE_INLINE void roce_print_bytes(struct roce_printer *printer, const char *bytes, size_t length)
{
    size_t used = printer->used;
    if (ROCE_UNLIKELY(length > ROCE_PRINTER_BUFFER - used)) {
        roce_print_in_pieces(printer, bytes, length);
        return;
    }
    memcpy(printer->buffer + used, bytes, length);
    printer->used = used + length;
}

ROCE_INLINE void roce_print(struct roce_printer *printer, const char *text)
{
    roce_print_bytes(printer, text, strlen(text));
}

ROCE_INLINE void roce_print_char(struct roce_printer *printer, char character)
{
    roce_print_bytes(printer, &character, 1);
}

/* Stores up to ROCE_UINT_DIGITS digits and no terminator, and returns their end. */
char *roce_format_uint(char *to, uint64_t value);

void roce_print_uint(struct roce_printer *printer, uint64_t value);

/* Both write at least `digits` digits, with zeros in front. Hex gets no "0x". */
void roce_print_padded(struct roce_printer *printer, uint64_t value, unsigned digits);
void roce_print_hex(struct roce_printer *printer, uint64_t value, unsigned digits);

void roce_print_spaces(struct roce_printer *printer, size_t count);
void roce_print_address(struct roce_printer *printer, const struct roce_address *address);

#endif
