#include "report/json.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>

#include "report/escape.h"

static int append(const char *bytes, size_t length, void *printer)
{
    roce_print_bytes(printer, bytes, length);
    return 0;
}

void roce_json_string(struct roce_printer *printer, const char *key, const char *text)
{
    if (!text) {
        roce_json_null(printer, key);
        return;
    }
    size_t size = strlen(text) * ROCE_ESCAPE_GROWTH + 1;
    char *escaped = malloc(size);
    json_t *string = escaped ? json_string(roce_escape(escaped, size, text)) : NULL;

    roce_json_raw(printer, key, "");
    if ((!string || json_dump_callback(string, append, printer, JSON_ENCODE_ANY) != 0) &&
        !printer->error)
        printer->error = ENOMEM;
    roce_print_char(printer, ',');
    json_decref(string);
    free(escaped);
}
