/* What a Terminate message says, in words. */
#include "dissector/fpdu.h"
#include "names.h"

enum layer {
    RDMAP,
    DDP,
    LOWER
};

struct error_type {
    uint8_t layer;
    uint8_t type;
    const char *name;
    const char *codes[10];
};

#define UNSPECIFIED 0xFF

static const struct error_type error_types[] = {
    {RDMAP, 0, "local catastrophic error", {NULL}},
    {RDMAP,
     1,
     "remote protection error",
     {"invalid STag", "out of bounds", "access rights violated", "STag not of this stream",
      "offset wraps", [9] = "STag cannot be invalidated"}},
    {RDMAP,
     2,
     "remote operation error",
     {[5] = "invalid RDMAP version",
      "unexpected opcode",
      "catastrophic for this stream",
      "catastrophic for all streams",
      "STag cannot be invalidated"}},
    {DDP, 0, "local catastrophic error", {NULL}},
    {DDP,
     1,
     "tagged buffer error",
     {"invalid STag", "out of bounds", "STag not of this stream", "offset wraps",
      "invalid DDP version"}},
    {DDP,
     2,
     "untagged buffer error",
     {[1] = "invalid queue",
      "no receive buffer",
      "message number out of range",
      "invalid message offset",
      "message too long for the buffer",
      "invalid DDP version"}},
    {LOWER,
     0,
     "MPA error",
     {[1] = "TCP connection lost",
      "bad CRC",
      "marker and length disagree",
      "invalid set-up frame",
      "local catastrophic error",
      "inbound read depth too small",
      "no common ready signal"}},
};

static const struct error_type *type_of(const struct roce_terminate *terminate)
{
    for (size_t i = 0; i < ROCE_COUNT(error_types); i++) {
        if (error_types[i].layer == terminate->layer && error_types[i].type == terminate->type)
            return &error_types[i];
    }
    return NULL;
}

const char *roce_terminate_layer_name(unsigned layer)
{
    static const char *const names[] = {[RDMAP] = "RDMAP", [DDP] = "DDP", [LOWER] = "lower layer"};

    return NAME_IN(names, layer, NULL);
}

const char *roce_terminate_type_name(const struct roce_terminate *terminate)
{
    const struct error_type *type = type_of(terminate);

    return type ? type->name : NULL;
}

const char *roce_terminate_code_name(const struct roce_terminate *terminate)
{
    const struct error_type *type = type_of(terminate);

    if (!type)
        return NULL;
    if (type->layer == RDMAP && terminate->code == UNSPECIFIED)
        return "unspecified";
    return NAME_IN(type->codes, terminate->code, NULL);
}
