#include "pipeline/inputs.h"

#include <stdlib.h>

struct roce_input_interface roce_describe_interface(const struct roce_interface *interface)
{
    int64_t drops = (int64_t)roce_add_within_range(0, interface->drops);

    return (struct roce_input_interface){
        .name = interface->name[0] ? interface->name : NULL,
        .speed = roce_add_within_range(0, interface->bits_per_second),
        .drops = interface->drops_known ? drops : ROCE_UNKNOWN,
        .snap_length = interface->snap_length,
        .link_type = interface->link_type,
    };
}

const char *roce_unusable_source(const struct roce_reader *reader)
{
    for (size_t i = 0; i < roce_reader_source_count(reader); i++) {
        const struct roce_source_info *source = roce_reader_source(reader, i);

        if (source->state == ROCE_SOURCE_UNUSABLE)
            return source->problem;
    }
    return NULL;
}

struct roce_input_file roce_describe_source(const struct roce_source_info *source)
{
    return (struct roce_input_file){
        .name = source->name,
        .format = source->format,
        .compression = source->compression,
        .problem = source->state == ROCE_SOURCE_DAMAGED ? source->problem : NULL,
    };
}

bool roce_describe_reader(const struct roce_reader *reader, struct roce_inputs *inputs)
{
    inputs->file_count = roce_reader_source_count(reader);
    inputs->interface_count = roce_reader_interface_count(reader);
    inputs->files = calloc(inputs->file_count + 1, sizeof *inputs->files);
    inputs->interfaces = calloc(inputs->interface_count + 1, sizeof *inputs->interfaces);
    if (!inputs->files || !inputs->interfaces)
        return false;
    for (size_t i = 0; i < inputs->file_count; i++)
        inputs->files[i] = roce_describe_source(roce_reader_source(reader, i));
    for (size_t i = 0; i < inputs->interface_count; i++)
        inputs->interfaces[i] = roce_describe_interface(roce_reader_interface(reader, i));
    return true;
}
