/*
 * Streaming JSON. Numbers and the program's own keys are written directly, because a Jansson tree
 * for each connection or packet costs an allocation for each value. Jansson escapes the strings
 * that may hold anything.
 *
 * Every value is followed by a comma, which the closing bracket takes back, so there is no state.
 * Do not flush the printer inside a value. `key` is NULL in an array and at the top.
 */
#ifndef ROCE_REPORT_JSON_H
#define ROCE_REPORT_JSON_H

#include "engine/findings.h"
#include "fabric/fabric.h"
#include "report/printer.h"

/* Writes the key, and returns where its value goes, with `room` bytes free. */
ROCE_INLINE char *roce_json_start(struct roce_printer *printer, const char *key, size_t room)
{
    size_t length = key ? strlen(key) : 0;
    char *to = roce_printer_reserve(printer, length + 3 + room);
    if (!key)
        return to;
    to[0] = '"';
    to = mempcpy(to + 1, key, length);
    return mempcpy(to, "\":", 2);
}

ROCE_INLINE void roce_json_finish(struct roce_printer *printer, const char *end)
{
    printer->used = (size_t)(end - printer->buffer);
}

/* A key and a short piece of JSON, as it is. */
ROCE_INLINE void roce_json_raw(struct roce_printer *printer, const char *key, const char *json)
{
    size_t length = strlen(json);
    roce_json_finish(printer, mempcpy(roce_json_start(printer, key, length), json, length));
}

ROCE_INLINE void roce_json_object(struct roce_printer *printer, const char *key)
{
    roce_json_raw(printer, key, "{");
}

ROCE_INLINE void roce_json_array(struct roce_printer *printer, const char *key)
{
    roce_json_raw(printer, key, "[");
}

ROCE_INLINE void roce_json_close(struct roce_printer *printer, const char *closing)
{
    if (printer->used > 0 && printer->buffer[printer->used - 1] == ',')
        printer->used--;
    roce_json_raw(printer, NULL, closing);
}

ROCE_INLINE void roce_json_end_object(struct roce_printer *printer)
{
    roce_json_close(printer, "},");
}

ROCE_INLINE void roce_json_end_array(struct roce_printer *printer)
{
    roce_json_close(printer, "],");
}

/* After a value at the top: a document, or one of JSON Lines. */
ROCE_INLINE void roce_json_end_line(struct roce_printer *printer)
{
    roce_json_close(printer, "\n");
}

ROCE_INLINE void roce_json_null(struct roce_printer *printer, const char *key)
{
    roce_json_raw(printer, key, "null,");
}

ROCE_INLINE void roce_json_bool(struct roce_printer *printer, const char *key, bool value)
{
    if (value)
        roce_json_raw(printer, key, "true,");
    else
        roce_json_raw(printer, key, "false,");
}

ROCE_INLINE void roce_json_uint(struct roce_printer *printer, const char *key, uint64_t value)
{
    char *to = roce_json_start(printer, key, ROCE_UINT_DIGITS + 1);
    if (value < 10)
        *to++ = (char)('0' + value);
    else
        to = roce_format_uint(to, value);
    *to++ = ',';
    roce_json_finish(printer, to);
}

/* null for ROCE_UNKNOWN. */
ROCE_INLINE void roce_json_known(struct roce_printer *printer, const char *key, int64_t value)
{
    if (value < 0)
        roce_json_null(printer, key);
    else
        roce_json_uint(printer, key, (uint64_t)value);
}

/* null for 0, where that means "none". */
ROCE_INLINE void roce_json_nonzero(struct roce_printer *printer, const char *key, uint64_t value)
{
    if (value == 0)
        roce_json_null(printer, key);
    else
        roce_json_uint(printer, key, value);
}

/* One of the program's own names, which need no escaping; null for NULL. */
ROCE_INLINE void roce_json_name(struct roce_printer *printer, const char *key, const char *name)
{
    if (!name) {
        roce_json_null(printer, key);
        return;
    }
    roce_json_raw(printer, key, "\"");
    roce_print(printer, name);
    roce_print(printer, "\",");
}

/* null for NULL. */
ROCE_INLINE void roce_json_address(struct roce_printer *printer, const char *key,
                                   const struct roce_address *address)
{
    if (!address) {
        roce_json_null(printer, key);
        return;
    }
    roce_json_raw(printer, key, "\"");
    roce_print_address(printer, address);
    roce_print(printer, "\",");
}

/* Any text, passed through roce_escape(); null for NULL. */
void roce_json_string(struct roce_printer *printer, const char *key, const char *text);

/* Into an open object: all of an occurrence's members, or those that name and count a finding. */
void roce_json_occurrence_members(struct roce_printer *printer,
                                  const struct roce_occurrence *occurrence, const char *detail);
void roce_json_cause_members(struct roce_printer *printer, const struct roce_fabric *fabric,
                             const struct roce_cause *cause);
void roce_json_identity(struct roce_printer *printer, enum roce_finding_kind kind,
                        enum roce_severity severity, uint64_t count);

#endif
