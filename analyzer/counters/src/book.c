/* Writes down what the lines say, and finds where one dump ends and the next begins. */
#include "book.h"

struct roce_dumps *roce_dumps_new(void)
{
    return calloc(1, sizeof(struct roce_dumps));
}

void roce_dumps_free(struct roce_dumps *book)
{
    if (!book)
        return;
    for (size_t i = 0; i < book->origins.count; i++)
        free(AT(origin, book->origins, i)->key);
    free(book->origins.items);
    free(book->dumps.items);
    free(book->devices.items);
    free(book->readings.items);
    free(book->addresses.items);
    free(book->machines.items);
    free(book->nics.items);
    free(book);
}

static bool has_room(struct scribe *scribe, size_t count, size_t most)
{
    scribe->file->is_over_cap |= count >= most;
    return count < most;
}

static bool open_dump(struct scribe *scribe, struct dump dump)
{
    struct roce_dumps *book = scribe->book;

    dump.file = (uint32_t)book->origins.count - 1;
    dump.machine = dump.last_device = dump.last_address = NONE;
    scribe->is_full = !has_room(scribe, book->dumps.count, MOST_DUMPS);
    if (scribe->is_full || !book_add(book, &book->dumps, &dump, sizeof dump))
        return false;
    scribe->dump = (uint32_t)book->dumps.count - 1;
    return true;
}

/* The same session goes on, so the lines that follow are still about the same devices. */
static bool open_next_dump(struct scribe *scribe)
{
    struct dump next = *dump_of(scribe);

    next.date = (struct date){0};
    next.device_count = next.address_count = next.unnamed_blocks = 0;
    next.has_readings = false;
    return open_dump(scribe, next);
}

bool roce_dumps_add(struct roce_dumps *book, const char *path, const char *point, char *bytes,
                    size_t size, struct roce_dump_file *file)
{
    struct scribe scribe = {book, file, (uint32_t)book->dumps.count, .last_reading = NONE};
    struct origin origin;

    *file = (struct roce_dump_file){0};
    if (!describe_origin(&origin, path, point) ||
        !book_add(book, &book->origins, &origin, sizeof origin)) {
        free(origin.key);
        return false;
    }
    if (open_dump(&scribe, (struct dump){.qp_set = NONE}))
        read_text(&scribe, bytes, size);
    return !book->out_of_memory;
}

void note_host(struct scribe *scribe, const char *hostname)
{
    struct dump fresh = {.qp_set = NONE};

    copy_name(fresh.hostname, hostname);
    if (!*dump_of(scribe)->hostname)
        copy_name(dump_of(scribe)->hostname, hostname);
    if (strcmp(dump_of(scribe)->hostname, fresh.hostname) == 0)
        return;
    for (uint32_t i = (uint32_t)scribe->book->dumps.count; i-- > scribe->first_dump;) {
        if (strcmp(AT(dump, scribe->book->dumps, i)->hostname, fresh.hostname) == 0) {
            scribe->dump = i;
            return;
        }
    }

    open_dump(scribe, fresh);
}

void note_date(struct scribe *scribe, struct date date)
{
    scribe->file->has_date = true;
    if (!dump_of(scribe)->has_readings || open_next_dump(scribe))
        dump_of(scribe)->date = date;
}

void note_damage(struct scribe *scribe)
{
    struct roce_dump_file *file = scribe->file;

    file->damaged_lines += scribe->last_damaged != scribe->line;
    file->first_damaged = file->first_damaged ? file->first_damaged : scribe->line;
    scribe->last_damaged = scribe->line;
}

/* Those that every machine has, or that name none. */
static bool is_telling(const struct roce_address *address)
{
    static const uint8_t zeros[15];
    static const uint8_t mapped[12] = {[10] = 0xFF, 0xFF};
    const uint8_t *bytes = address->bytes;

    if (memcmp(bytes, mapped, sizeof mapped) == 0)
        return bytes[12] != 0 && bytes[12] != 127;
    return memcmp(bytes, zeros, sizeof zeros) != 0 && (bytes[0] != 0xFE || bytes[1] != 0x80);
}

void note_address(struct scribe *scribe, const char *owner, const char *text)
{
    struct roce_dumps *book = scribe->book;
    struct address address;
    bool comes_again = false;

    if (scribe->is_full || !roce_address_parse(text, &address.address) ||
        !is_telling(&address.address))
        return;
    copy_name(address.owner, owner);
    scribe->file->is_dump = true;
    FOR_CHAIN(address, it, book->addresses, dump_of(scribe)->last_address) {
        if (strcmp(it->owner, address.owner) != 0)
            continue;
        comes_again |= it->is_before_readings && dump_of(scribe)->has_readings;
        if (!comes_again && roce_address_equal(&it->address, &address.address))
            return;
    }
    if (comes_again && !open_next_dump(scribe))
        return;

    struct dump *dump = dump_of(scribe);

    address.previous = dump->last_address;
    address.is_before_readings = !dump->has_readings;
    /* A machine with containers has many, and an adapter's own come first. */
    if (dump->address_count < MOST_DUMP_ADDRESSES &&
        has_room(scribe, book->addresses.count, MOST_ADDRESSES) &&
        book_add(book, &book->addresses, &address, sizeof address)) {
        dump->last_address = (uint32_t)book->addresses.count - 1;
        dump->address_count++;
    }
}

/* NULL if there is no room for it. */
static struct device *device_of(struct scribe *scribe, enum layer layer, const char *name)
{
    struct roce_dumps *book = scribe->book;
    struct dump *dump = dump_of(scribe);
    struct device device = {
        .layer = layer, .dump = scribe->dump, .previous = dump->last_device, .last_reading = NONE};

    copy_name(device.name, name);
    FOR_CHAIN(device, it, book->devices, dump->last_device) {
        if (it->layer == layer && strcmp(it->name, device.name) == 0)
            return it;
    }
    if (!has_room(scribe, dump->device_count, MOST_DUMP_DEVICES) ||
        !has_room(scribe, book->devices.count, MOST_DEVICES) ||
        !book_add(book, &book->devices, &device, sizeof device))
        return NULL;
    dump->device_count++;
    dump->last_device = (uint32_t)book->devices.count - 1;
    return AT(device, book->devices, dump->last_device);
}

void note_link(struct scribe *scribe, const char *name, const char *interface)
{
    struct device *device = device_of(scribe, LAYER_RDMA, name);

    /* The first is the port's own, and any others are VLANs on it. */
    if (device && !*device->interface)
        copy_name(device->interface, interface);
}

void note_speed(struct scribe *scribe, enum layer layer, const char *name, double speed)
{
    struct device *device = speed >= 1e6 && speed <= 1e14 ? device_of(scribe, layer, name) : NULL;

    if (device)
        device->speed = (uint64_t)speed;
}

static struct reading *find_reading(struct roce_dumps *book, const struct device *device,
                                    const struct counter *counter)
{
    FOR_CHAIN(reading, it, book->readings, device->last_reading) {
        if (is_same_counter(&it->counter, counter))
            return it;
    }
    return NULL;
}

void note_reading(struct scribe *scribe, enum form form, const char *device_name,
                  struct counter counter, uint64_t value)
{
    struct roce_dumps *book = scribe->book;
    const uint8_t bit = (uint8_t)(1U << form);
    char name[NAME_SIZE];

    if (counter.name->event == NO_EVENT || scribe->is_full)
        return;
    scribe->file->is_dump = true;
    copy_name(name, device_name);

    struct device *device = device_of(scribe, counter.name->layer, name);
    struct reading *known = device ? find_reading(book, device, &counter) : NULL;

    if (known && !(known->forms & bit)) {
        known->forms |= bit;
        return;
    }
    if (known)
        device = open_next_dump(scribe) ? device_of(scribe, counter.name->layer, name) : NULL;
    if (!device || !has_room(scribe, device->reading_count, MOST_DEVICE_READINGS) ||
        !has_room(scribe, book->readings.count, MOST_READINGS) ||
        !book_add(book, &book->readings,
                  &(struct reading){counter, value, device->last_reading, bit, false},
                  sizeof(struct reading)))
        return;
    scribe->last_reading = device->last_reading = (uint32_t)book->readings.count - 1;
    device->reading_count++;
    dump_of(scribe)->has_readings = true;
    scribe->file->counters++;
}
