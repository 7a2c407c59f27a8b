/* SMB Direct, and as much of SMB2 as matching requests with responses takes. Little-endian. */
#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/storage.h"

#define DIRECT_VERSION 0x0100
#define REQUEST_SIZE   20
#define RESPONSE_SIZE  32
#define DATA_OFFSET    24

#define PLAIN_MARK         0xFE
#define COMPRESSED_MARK    0xFC /* and 0xFD is encrypted */
#define THROUGH_MESSAGE_ID 32
#define HEADER_SIZE        64
#define FLAG_RESPONSE      1

#define SMB_READ          8
#define SMB_WRITE         9
#define SMB_LOCK          10
#define SMB_CANCEL        12
#define SMB_CHANGE_NOTIFY 15

#define STATUS_PENDING         0x00000103
#define STATUS_ERRORS          0xC0000000 /* from here on */
#define STATUS_MORE_PROCESSING 0xC0000016 /* a step of every logon */
#define UNSOLICITED            UINT64_MAX

#define DESCRIPTOR_SIZE 16

static bool is_negotiation(const struct roce_message *message)
{
    const uint8_t *bytes = message->bytes;

    if (!message->whole || roce_le16(bytes) != DIRECT_VERSION ||
        roce_le16(bytes + 2) != DIRECT_VERSION)
        return false;
    return message->length == REQUEST_SIZE
               ? !roce_le16(bytes + 4) && roce_le16(bytes + 6)
               : message->length == RESPONSE_SIZE && roce_le32(bytes + 4) == DIRECT_VERSION;
}

/* One may open with the header of a compound's next request. Its lengths must fit, in case the
 * capture has missed it. */
static bool is_later_fragment(const struct roce_message *message, uint32_t *to_come)
{
    uint32_t remaining = roce_le32(message->bytes + 8);
    uint32_t length = roce_le32(message->bytes + 16);
    bool continues = *to_come && *to_come == (uint64_t)remaining + length;

    *to_come = length ? remaining : *to_come;
    return continues;
}

/* Where `size` bytes are, counted from the SMB2 header; NULL if they were not captured. */
static const uint8_t *field(const struct roce_message *message, uint32_t at, uint32_t size)
{
    return DATA_OFFSET + at + size <= message->captured ? message->bytes + DATA_OFFSET + at : NULL;
}

static uint32_t body_word(const struct roce_message *message, uint32_t at)
{
    const uint8_t *bytes = field(message, HEADER_SIZE + at, 4);

    return bytes ? roce_le32(bytes) : 0;
}

/* `at` holds the offset and the length of the descriptors. */
static void read_buffers(const struct roce_message *message, uint32_t at,
                         struct roce_command *command)
{
    uint32_t offset = body_word(message, at) & UINT16_MAX;
    uint32_t count = (body_word(message, at) >> 16) / DESCRIPTOR_SIZE;

    for (uint32_t i = 0; i < count && i < ROCE_COMMAND_BUFFERS; i++) {
        const uint8_t *bytes = field(message, offset + i * DESCRIPTOR_SIZE, DESCRIPTOR_SIZE);

        if (bytes)
            command->buffers[i] =
                (struct roce_buffer){roce_le64(bytes), roce_le32(bytes + 8), roce_le32(bytes + 12)};
    }
}

static struct roce_command command_of(const struct roce_message *message, uint64_t id,
                                      uint16_t code)
{
    struct roce_command command = {
        .id = id,
        .operation = {ROCE_PROTOCOL_SMB_DIRECT, .code = (uint8_t)ROCE_MIN(code, UINT8_MAX)},
        .kind = ROCE_COMMAND_OTHER,
        .waits = code == SMB_CHANGE_NOTIFY || code == SMB_LOCK,
    };

    if (code != SMB_READ && code != SMB_WRITE)
        return command;
    command.kind = code == SMB_READ ? ROCE_COMMAND_READ : ROCE_COMMAND_WRITE;
    command.length = body_word(message, 4);
    /* With a channel, the data moves by RDMA, and a write has its size as "remaining". */
    if (!body_word(message, code == SMB_READ ? 36 : 32))
        return command;
    if (code == SMB_WRITE)
        command.length = body_word(message, 36);
    read_buffers(message, code == SMB_READ ? 44 : 40, &command);
    return command;
}

static struct roce_reply reply_of(const struct roce_message *message, uint64_t id, uint16_t code,
                                  uint32_t status)
{
    struct roce_reply reply = {
        id, status, .failed = status >= STATUS_ERRORS && status != STATUS_MORE_PROCESSING};

    if (status || (code != SMB_READ && code != SMB_WRITE))
        return reply;
    reply.length = body_word(message, 4) ? body_word(message, 4) : body_word(message, 8);
    reply.has_length = reply.length;
    return reply;
}

struct roce_storage_message roce_smb_decode(const struct roce_message *message, uint32_t *to_come)
{
    struct roce_storage_message found = {0};
    const uint8_t *header = field(message, 0, 4);

    if (message->captured < REQUEST_SIZE)
        return found;
    if (is_negotiation(message))
        return (struct roce_storage_message){.certain = true};
    if (is_later_fragment(message, to_come))
        return found;
    found.certain = header && roce_le32(message->bytes + 12) == DATA_OFFSET &&
                    header[0] >= COMPRESSED_MARK && memcmp(header + 1, "SMB", 3) == 0;
    if (!found.certain || header[0] != PLAIN_MARK || !field(message, 0, THROUGH_MESSAGE_ID))
        return found;

    uint32_t status = roce_le32(header + 8);
    uint16_t code = roce_le16(header + 12);
    uint64_t id = roce_le64(header + 24);
    bool is_response = roce_le32(header + 16) & FLAG_RESPONSE;

    /* A cancellation has the ID of what it cancels, and no response of its own. */
    if (!is_response && code != SMB_CANCEL) {
        found.role = ROCE_STORAGE_COMMAND;
        found.command = command_of(message, id, code);
    } else if (is_response && status != STATUS_PENDING && id != UNSOLICITED) {
        found.role = ROCE_STORAGE_REPLY;
        found.reply = reply_of(message, id, code, status);
    }
    return found;
}
