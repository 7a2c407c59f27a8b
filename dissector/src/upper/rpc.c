/* RPC-over-RDMA version 1, and as much of NFS as tells reads and writes from the rest. */
#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/storage.h"

#define CUT_OFF UINT32_MAX

#define RDMA_MSG   0
#define RDMA_NOMSG 1
#define RDMA_ERROR 4

#define RPC_CALL  0
#define RPC_REPLY 1

#define NFS_PROGRAM       100003
#define CALLBACK_PROGRAMS 0x40000000 /* from here on, which a server calls at its client */

#define NFS3_READ  6
#define NFS3_WRITE 7

#define NFS4_COMPOUND  1
#define NFS4_PUTFH     22
#define NFS4_PUTROOTFH 24
#define NFS4_READ      25
#define NFS4_WRITE     38
#define NFS4_SEQUENCE  53
#define NFS4_READ_PLUS 68

#define SEQUENCE_SIZE 32
#define STATEID_SIZE  16
#define OFFSET_SIZE   8

struct xdr {
    const struct roce_message *message;
    uint64_t at;
};

/* What the three lists of chunks add up to. */
struct chunks {
    struct roce_buffer buffers[ROCE_COMMAND_BUFFERS];
    unsigned count;
    uint32_t to_read; /* by the server */
    uint32_t to_write;
    bool has_read_list;
    bool has_write_list;
    bool whole;
};

static bool is_cut(const struct xdr *xdr)
{
    return xdr->at > xdr->message->captured;
}

/* Past the end, the word is no valid flag or count. */
static uint32_t next_word(struct xdr *xdr)
{
    xdr->at += 4;
    return is_cut(xdr) ? CUT_OFF : roce_be32(xdr->message->bytes + xdr->at - 4);
}

static void skip_opaque(struct xdr *xdr)
{
    uint64_t length = next_word(xdr);

    xdr->at += (length + 3) / 4 * 4;
}

static void skip_authenticator(struct xdr *xdr)
{
    next_word(xdr);
    skip_opaque(xdr);
}

/* Returns the segment's length. */
static uint32_t read_segment(struct xdr *xdr, struct chunks *chunks)
{
    struct roce_buffer buffer;

    buffer.key = next_word(xdr);
    buffer.length = next_word(xdr);
    buffer.address = (uint64_t)next_word(xdr) << 32;
    buffer.address |= next_word(xdr);
    if (is_cut(xdr))
        return 0;
    if (chunks->count < ROCE_COMMAND_BUFFERS)
        chunks->buffers[chunks->count++] = buffer;
    return buffer.length;
}

static uint32_t read_segments(struct xdr *xdr, struct chunks *chunks)
{
    uint32_t length = 0;

    for (uint32_t left = next_word(xdr); left && !is_cut(xdr); left--)
        length += read_segment(xdr, chunks);
    return length;
}

static struct chunks read_chunks(struct xdr *xdr)
{
    struct chunks chunks = {0};
    uint32_t more;

    while ((more = next_word(xdr)) == 1) {
        /* At position 0 is the call itself. */
        bool is_data = next_word(xdr);
        uint32_t length = read_segment(xdr, &chunks);

        chunks.to_read += is_data ? length : 0;
        chunks.has_read_list = true;
    }
    if (more)
        return chunks;
    while ((more = next_word(xdr)) == 1) {
        chunks.to_write += read_segments(xdr, &chunks);
        chunks.has_write_list = true;
    }
    if (more || (more = next_word(xdr)) > 1)
        return chunks;
    if (more)
        read_segments(xdr, &chunks);
    chunks.whole = !is_cut(xdr);
    return chunks;
}

static void read_count(struct xdr *xdr, struct roce_command *command, bool writes, unsigned after)
{
    xdr->at += after;
    uint32_t count = next_word(xdr);

    command->kind = writes ? ROCE_COMMAND_WRITE : ROCE_COMMAND_READ;
    command->length = is_cut(xdr) ? command->length : count;
}

static void read_nfs3(struct xdr *xdr, struct roce_command *command, uint32_t procedure)
{
    command->operation.variant = 3;
    command->operation.code = (uint8_t)ROCE_MIN(procedure, UINT8_MAX);
    command->kind = ROCE_COMMAND_OTHER;
    if (procedure != NFS3_READ && procedure != NFS3_WRITE)
        return;
    skip_opaque(xdr);
    read_count(xdr, command, procedure == NFS3_WRITE, OFFSET_SIZE);
}

/* A compound goes by its first operation after those that choose the session and the file. */
static void read_nfs4(struct xdr *xdr, struct roce_command *command)
{
    uint32_t code = 0;

    skip_opaque(xdr);
    next_word(xdr);
    for (uint32_t left = next_word(xdr); left && !is_cut(xdr); left--) {
        code = next_word(xdr);
        if (code == NFS4_SEQUENCE)
            xdr->at += SEQUENCE_SIZE;
        else if (code == NFS4_PUTFH)
            skip_opaque(xdr);
        else if (code != NFS4_PUTROOTFH)
            break;
    }
    if (is_cut(xdr))
        return;
    command->operation.variant = 4;
    command->operation.code = (uint8_t)ROCE_MIN(code, UINT8_MAX);
    command->kind = ROCE_COMMAND_OTHER;
    if (code == NFS4_READ || code == NFS4_READ_PLUS)
        read_count(xdr, command, false, STATEID_SIZE + OFFSET_SIZE);
    else if (code == NFS4_WRITE)
        read_count(xdr, command, true, STATEID_SIZE + OFFSET_SIZE + 4);
}

/* False for a callback. */
static bool read_call(struct xdr *xdr, struct roce_command *command)
{
    next_word(xdr);
    uint32_t program = next_word(xdr);
    uint32_t version = next_word(xdr);
    uint32_t procedure = next_word(xdr);

    if (is_cut(xdr) || program != NFS_PROGRAM)
        return program == CUT_OFF || program < CALLBACK_PROGRAMS;
    skip_authenticator(xdr);
    skip_authenticator(xdr);
    /* Both versions have the same procedure 0. */
    if (version == 3 || !procedure)
        read_nfs3(xdr, command, procedure);
    else if (version == 4 && procedure == NFS4_COMPOUND)
        read_nfs4(xdr, command);
    if (command->kind == ROCE_COMMAND_OTHER)
        command->length = 0;
    return true;
}

/* Where the call itself is cut off or elsewhere, its chunks say what it is. */
static struct roce_command command_of(uint32_t id, const struct chunks *chunks)
{
    struct roce_command command = {
        .id = id,
        .length = chunks->to_read ? chunks->to_read : chunks->to_write,
        .operation.protocol = ROCE_PROTOCOL_NFS,
        .kind = chunks->to_read    ? ROCE_COMMAND_WRITE
                : chunks->to_write ? ROCE_COMMAND_READ
                                   : ROCE_COMMAND_OTHER,
    };

    memcpy(command.buffers, chunks->buffers, sizeof command.buffers);
    return command;
}

static void read_reply(struct xdr *xdr, struct roce_reply *reply)
{
    uint32_t denied = next_word(xdr);

    if (!denied) {
        skip_authenticator(xdr);
        denied = next_word(xdr);
    }
    reply->failed = denied && !is_cut(xdr);
    uint32_t status = next_word(xdr);
    if (!denied && !is_cut(xdr))
        *reply = (struct roce_reply){reply->id, status, reply->length, reply->has_length, status};
}

struct roce_storage_message roce_rpc_decode(const struct roce_message *message,
                                            enum roce_storage_role usual)
{
    struct roce_storage_message found = {0};
    struct xdr xdr = {message, 0};
    uint32_t id = next_word(&xdr);
    uint32_t version = next_word(&xdr);
    uint32_t credits = next_word(&xdr);
    uint32_t type = next_word(&xdr);

    if (version == 1 && type == RDMA_ERROR)
        return (struct roce_storage_message){ROCE_STORAGE_REPLY, .reply = {id, .failed = true}};
    if (version != 1 || type > RDMA_NOMSG)
        return found;

    struct chunks chunks = read_chunks(&xdr);
    bool has_rpc = type == RDMA_MSG && chunks.whole && next_word(&xdr) == id;
    uint32_t direction = has_rpc ? next_word(&xdr) : CUT_OFF;

    /* The message is then in a chunk: a call's in one to READ, and a reply's in one written. */
    bool is_in_chunk =
        type == RDMA_NOMSG && chunks.whole && chunks.count && xdr.at == message->length;

    found.certain = id && credits && (direction <= RPC_REPLY || is_in_chunk);
    if (direction <= RPC_REPLY)
        found.role = direction == RPC_CALL ? ROCE_STORAGE_COMMAND : ROCE_STORAGE_REPLY;
    else if (is_in_chunk)
        found.role = chunks.has_read_list ? ROCE_STORAGE_COMMAND : ROCE_STORAGE_REPLY;
    else if (is_cut(&xdr))
        found.role = usual;

    if (found.role == ROCE_STORAGE_COMMAND) {
        found.command = command_of(id, &chunks);
        if (direction == RPC_CALL && !read_call(&xdr, &found.command))
            found.role = ROCE_STORAGE_NEITHER;
    } else if (found.role == ROCE_STORAGE_REPLY) {
        found.reply = (struct roce_reply){id, .length = chunks.to_write,
                                          .has_length = chunks.has_write_list && chunks.whole};
        if (direction == RPC_REPLY)
            read_reply(&xdr, &found.reply);
    }
    return found;
}
