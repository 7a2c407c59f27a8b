/* What `rdma -j` and `ip -j addr` write: an array with an object for each port or interface. */
#include <jansson.h>

#include "book.h"

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

static void read_interface(struct scribe *scribe, const json_t *interface, const json_t *addresses)
{
    const char *link = text_of(interface, "link");

    for (size_t i = 0; i < json_array_size(addresses); i++)
        note_address(scribe, *link ? link : text_of(interface, "ifname"),
                     text_of(json_array_get(addresses, i), "local"));
}

static void read_port(struct scribe *scribe, json_t *port)
{
    const json_t *qp_set = json_object_get(port, "cntn");
    char device[2 * NAME_SIZE];
    const char *key;
    json_t *value;

    snprintf(device, sizeof device, "%s/%lld", text_of(port, "ifname"),
             json_integer_value(json_object_get(port, "port")));
    if (*text_of(port, "netdev"))
        note_link(scribe, device, text_of(port, "netdev"));
    json_object_foreach(port, key, value) {
        struct counter counter = {NULL, NONE, qp_set ? (uint32_t)json_integer_value(qp_set) : NONE};

        counter.name = find_name(LAYER_RDMA, key, &counter.priority);
        if (counter.name && json_is_integer(value) && json_integer_value(value) >= 0)
            note_reading(scribe, FORM_RDMA_JSON, device, counter,
                         (uint64_t)json_integer_value(value));
        else if (counter.name)
            note_damage(scribe);
    }
}

size_t read_json(struct scribe *scribe, const char *text, size_t size)
{
    static const char key[] = "\"ifname\"";
    json_error_t error;

    /* Other JSON may be large, and is none of our business. */
    if (!memmem(text, ROCE_MIN(size, ROCE_DUMP_SNIFF_BYTES), key, strlen(key)))
        return 0;

    json_t *all = json_loadb(text, size, JSON_DISABLE_EOF_CHECK, &error);

    scribe->file->is_dump = true;
    if (!all) {
        scribe->book->out_of_memory |= json_error_code(&error) == json_error_out_of_memory;
        note_damage(scribe);
        return 0;
    }
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *item = json_array_get(all, i);
        const json_t *addresses = json_object_get(item, "addr_info");

        if (addresses)
            read_interface(scribe, item, addresses);
        else
            read_port(scribe, item);
    }
    json_decref(all);
    scribe->last_reading = NONE;
    return ROCE_MIN((size_t)error.position, size);
}
