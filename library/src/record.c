/* Values by their paths. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "rocescope/rocescope.h"

#define KEY_SIZE 64

static const json_t *find_member(const json_t *parent, const char *key)
{
    if (!json_is_array(parent))
        return json_object_get(parent, key);
    if (!*key || key[strspn(key, "0123456789")])
        return NULL;
    return json_array_get(parent, strtoul(key, NULL, 10));
}

/* NULL if there is no such path. */
static const json_t *find(const struct roce_record *record, const char *path)
{
    const json_t *value = record ? (const json_t *)record : json_null();

    while (*path && value && !json_is_null(value)) {
        char key[KEY_SIZE] = {0};
        size_t length = strcspn(path, ".");
        if (length >= sizeof key)
            return NULL;
        value = find_member(value, memcpy(key, path, length));
        path += length + (path[length] == '.');
    }
    return value;
}

int64_t roce_record_number(const struct roce_record *record, const char *path)
{
    const json_t *value = find(record, path);

    if (json_is_integer(value))
        return json_integer_value(value);
    if (json_is_boolean(value))
        return json_is_true(value);
    return json_is_null(value) ? ROCE_NO_VALUE : ROCE_NO_SUCH_NAME;
}

double roce_record_real(const struct roce_record *record, const char *path)
{
    const json_t *value = find(record, path);
    return json_is_real(value) ? json_real_value(value) : (double)roce_record_number(record, path);
}

const char *roce_record_text(const struct roce_record *record, const char *path)
{
    return json_string_value(find(record, path));
}

size_t roce_record_count(const struct roce_record *record, const char *path)
{
    return json_array_size(find(record, path));
}

const struct roce_record *roce_record_item(const struct roce_record *record, const char *path,
                                           size_t index)
{
    return (const struct roce_record *)json_array_get(find(record, path), index);
}
