/* NVMe-oF capsules. Unlike the rest of the wire, they are little-endian. */
#include "dissector/nvme.h"

#include "base/bytes.h"

#define COMMAND_SIZE    64
#define COMPLETION_SIZE 16
#define THROUGH_SGL     40
#define THROUGH_DWORD11 48

#define FLAGS_WITHOUT_FUSE 0xFC
#define FLAGS_SGL          0x40
#define MOVES_DATA         0x03 /* of an opcode, or of a Fabrics command's type */

#define SGL_IN_CAPSULE       0x01
#define SGL_KEYED            0x40
#define SGL_KEYED_INVALIDATE 0x4F

#define FABRICS_PROPERTY_SET 0x00
#define FABRICS_CONNECT      0x01
#define FABRICS_PROPERTY_GET 0x04

#define ALL_NAMESPACES UINT32_MAX

/* Opcode 2 is both. Get Log Page repeats its length where a Read has its first block. */
static bool is_log_request(const struct roce_message *message, uint32_t length)
{
    if (message->captured < THROUGH_DWORD11)
        return false;
    return message->bytes[40] && ((uint64_t)roce_le32(message->bytes + 42) + 1) * 4 == length;
}

static enum roce_nvme_role role_of(const struct roce_message *message,
                                   const struct roce_nvme_command *command)
{
    uint32_t name_space = roce_le32(message->bytes + 4);
    uint8_t opcode = command->opcode;

    if (command->connects)
        return command->queue ? ROCE_NVME_IO_QUEUE : ROCE_NVME_ADMIN_QUEUE;
    if (opcode == ROCE_NVME_OP_FABRICS)
        return command->fabrics_type == FABRICS_PROPERTY_SET ||
                       command->fabrics_type == FABRICS_PROPERTY_GET
                   ? ROCE_NVME_ADMIN_QUEUE
                   : ROCE_NVME_EITHER;
    /* Their admin namesakes manage queues, which fabrics do not allow. */
    if (opcode == ROCE_NVME_OP_FLUSH || opcode == ROCE_NVME_OP_WRITE)
        return ROCE_NVME_IO_QUEUE;
    if (!name_space || name_space == ALL_NAMESPACES)
        return ROCE_NVME_ADMIN_QUEUE;
    if (opcode == ROCE_NVME_OP_READ)
        return is_log_request(message, command->length) ? ROCE_NVME_EITHER : ROCE_NVME_IO_QUEUE;
    return ROCE_NVME_EITHER;
}

static bool is_regular(const struct roce_message *message, const struct roce_nvme_command *command)
{
    const uint8_t *bytes = message->bytes;
    uint8_t direction =
        (command->opcode == ROCE_NVME_OP_FABRICS ? command->fabrics_type : command->opcode) &
        MOVES_DATA;

    if ((bytes[1] & FLAGS_WITHOUT_FUSE) != FLAGS_SGL || roce_le64(bytes + 16) ||
        (command->length && !direction))
        return false;
    if (!roce_nvme_command_name(command->opcode, command->fabrics_type, true) &&
        !roce_nvme_command_name(command->opcode, command->fabrics_type, false))
        return false;
    if (command->keyed)
        return message->whole && message->length == COMMAND_SIZE;

    uint64_t size = COMMAND_SIZE + (uint64_t)roce_le32(bytes + 24) + command->length;

    return bytes[39] == SGL_IN_CAPSULE && !roce_le32(bytes + 28) &&
           (message->whole ? message->length == size : message->length < size);
}

bool roce_nvme_command_decode(const struct roce_message *message, struct roce_nvme_command *command)
{
    const uint8_t *bytes = message->bytes;

    if (message->length < COMMAND_SIZE || message->captured < THROUGH_SGL)
        return false;
    *command = (struct roce_nvme_command){
        .opcode = bytes[0],
        .id = roce_le16(bytes + 2),
        .keyed = bytes[39] == SGL_KEYED || bytes[39] == SGL_KEYED_INVALIDATE,
        .length = bytes[39] == SGL_IN_CAPSULE ? roce_le32(bytes + 32) : 0,
    };
    if (command->keyed) {
        command->address = roce_le64(bytes + 24);
        command->length = roce_le32(bytes + 32) & 0xFFFFFF;
        command->key = roce_le32(bytes + 35);
    }
    if (command->opcode == ROCE_NVME_OP_FABRICS) {
        command->fabrics_type = bytes[4];
        command->connects = bytes[4] == FABRICS_CONNECT && message->captured >= THROUGH_DWORD11;
        command->queue = command->connects ? roce_le16(bytes + 42) : 0;
    }
    command->role = (uint8_t)role_of(message, command);
    command->regular = is_regular(message, command);
    return true;
}

bool roce_nvme_completion_decode(const struct roce_message *message,
                                 struct roce_nvme_completion *completion)
{
    if (!message->whole || message->length != COMPLETION_SIZE ||
        message->captured < COMPLETION_SIZE)
        return false;

    unsigned status = roce_le16(message->bytes + 14) >> 1;

    *completion = (struct roce_nvme_completion){
        .queue = roce_le16(message->bytes + 10),
        .id = roce_le16(message->bytes + 12),
        .status = status & 0x7FF,
        .do_not_retry = status & 0x4000,
    };
    return true;
}
