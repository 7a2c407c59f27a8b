/* Which dumps are of one machine: by their addresses, or else by their prompts or their files. */
#include "book.h"

enum kinship {
    KIN_UNKNOWN,
    KIN_SAME,
    KIN_OTHER,
};

/* Many machines have the same address on a bridge, so one interface that differs is decisive. */
static enum kinship by_addresses(struct roce_dumps *book, const struct dump *a,
                                 const struct dump *b)
{
    enum kinship kinship = KIN_OTHER;

    if (!a->address_count || !b->address_count)
        return KIN_UNKNOWN;
    FOR_CHAIN(address, own, book->addresses, a->last_address) {
        bool has_owner = false;
        bool has_address = false;

        FOR_CHAIN(address, other, book->addresses, b->last_address) {
            has_owner |= strcmp(own->owner, other->owner) == 0;
            has_address |= roce_address_equal(&own->address, &other->address);
        }
        /* An IPv6 address may be temporary. */
        if (has_owner && !has_address && own->address.bytes[0] == 0)
            return KIN_OTHER;
        kinship = has_address ? KIN_SAME : kinship;
    }
    return kinship;
}

/* A prompt has the short name, and node_exporter may have the long one. */
static enum kinship by_hostnames(const char *a, const char *b)
{
    const size_t length = ROCE_MIN(strlen(a), strlen(b));

    if (!length)
        return KIN_UNKNOWN;
    return strncmp(a, b, length) == 0 &&
                   (a[length] == '.' || b[length] == '.' || a[length] == b[length])
               ? KIN_SAME
               : KIN_OTHER;
}

static bool is_of(struct roce_dumps *book, const struct dump *dump, const struct machine *machine)
{
    const struct origin *own = AT(origin, book->origins, dump->file);
    const struct origin *other = AT(origin, book->origins, machine->origin);
    const bool is_named_alike = own->is_given == other->is_given && !strcmp(own->key, other->key);
    enum kinship kinship =
        machine->addressed == NONE
            ? KIN_UNKNOWN
            : by_addresses(book, dump, AT(dump, book->dumps, machine->addressed));

    if (kinship == KIN_UNKNOWN && !(own->is_given && other->is_given && !is_named_alike))
        kinship = by_hostnames(dump->hostname, machine->hostname);
    return kinship == KIN_UNKNOWN ? is_named_alike : kinship == KIN_SAME;
}

static void place(struct roce_dumps *book, uint32_t index)
{
    struct dump *dump = AT(dump, book->dumps, index);
    const struct machine fresh = {dump->file, NONE, ""};

    for (size_t i = book->machines.count; dump->machine == NONE && i-- > 0;)
        if (is_of(book, dump, AT(machine, book->machines, i)))
            dump->machine = (uint32_t)i;
    if (dump->machine == NONE) {
        book->left_out |= book->machines.count == MOST_MACHINES;
        if (book->machines.count == MOST_MACHINES ||
            !book_add(book, &book->machines, &fresh, sizeof fresh))
            return;
        dump->machine = (uint32_t)book->machines.count - 1;
    }

    struct machine *machine = AT(machine, book->machines, dump->machine);

    if (dump->address_count >
        (machine->addressed == NONE ? 0 : AT(dump, book->dumps, machine->addressed)->address_count))
        machine->addressed = index;
    if (!*machine->hostname)
        copy_name(machine->hostname, dump->hostname);
    if (AT(origin, book->origins, dump->file)->is_given)
        machine->origin = dump->file;
}

/* A dump without addresses goes on from the one before it in its file. */
static void follow(struct dump *dump, const struct dump *before)
{
    if (before->file == dump->file && by_hostnames(dump->hostname, before->hostname) != KIN_OTHER)
        dump->machine = before->machine;
}

void find_machines(struct roce_dumps *book)
{
    for (uint32_t i = 0; i < book->dumps.count; i++)
        if (AT(dump, book->dumps, i)->address_count)
            place(book, i);
    for (uint32_t i = 0; i < book->dumps.count; i++) {
        struct dump *dump = AT(dump, book->dumps, i);

        if (dump->address_count || !dump->device_count)
            continue;
        if (i > 0)
            follow(dump, dump - 1);
        place(book, i);
    }
}
