/*
 * All that the files held. A dump is what one machine showed at one moment, and it ends where
 * something in it comes again. Its devices and addresses, and a device's readings, are chains that
 * run from the latest to the first, because the lines of several machines may be mixed.
 */
#ifndef COUNTERS_BOOK_H
#define COUNTERS_BOOK_H

#include <stdio.h>

#include "base/array.h"
#include "base/macros.h"
#include "counters/dumps.h"
#include "engine/units.h"
#include "names.h"

#define NONE      UINT32_MAX
#define NAME_SIZE ROCE_NIC_NAME_SIZE

/* docs/limits.md states these. */
#define MOST_MACHINES        4096
#define MOST_DUMPS           32768
#define MOST_DEVICES         (1 << 18)
#define MOST_READINGS        (1 << 21)
#define MOST_ADDRESSES       (1 << 18)
#define MOST_DUMP_DEVICES    128 /* in one dump, and of one machine */
#define MOST_DUMP_ADDRESSES  64
#define MOST_DEVICE_READINGS 512

/* One counter may be in a dump in several forms, and that does not make it two dumps. */
enum form {
    FORM_ETHTOOL,
    FORM_RDMA,
    FORM_RDMA_JSON,
    FORM_SYSFS,
    FORM_EXPORTER,
};

struct counter {
    const struct counter_name *name;
    uint32_t priority; /* or NONE */
    uint32_t qp_set;   /* the number of a set of QPs that is counted apart, or NONE */
};

struct reading {
    struct counter counter;
    uint64_t value;
    uint32_t previous;
    uint8_t forms;      /* a bit for each that it came in */
    bool is_unfinished; /* the file ends with its last digit */
};

struct device {
    char name[NAME_SIZE];      /* empty if the dump does not say */
    char interface[NAME_SIZE]; /* of an RDMA device, if the dump says */
    enum layer layer;
    uint64_t speed;
    uint32_t dump;
    uint32_t previous;
    uint32_t last_reading;
    uint32_t reading_count;
};

struct address {
    char owner[NAME_SIZE]; /* an interface, or for a GID an RDMA device */
    struct roce_address address;
    uint32_t previous;
    bool is_before_readings;
};

struct date {
    int64_t ns; /* or 0 */
    bool has_zone;
};

struct dump {
    uint32_t file;
    uint32_t machine;
    char hostname[NAME_SIZE];
    struct date date;
    uint32_t last_device;
    uint32_t last_address;
    uint32_t device_count;
    uint32_t address_count;
    bool has_readings;

    /* While it is read */
    char current[2][NAME_SIZE]; /* by layer: the device that a line without one is about */
    char addressee[NAME_SIZE];  /* the same for `ip addr` */
    uint32_t qp_set;
    bool awaits_block; /* a command has named the interface of the next "NIC statistics:" */
    bool is_in_loop;   /* a command runs ethtool for interfaces that it does not name */
    uint32_t unnamed_blocks;
};

/* What a file's path, or --point, says of it. */
struct origin {
    char *key; /* the same for all the files of one machine */
    char name[NAME_SIZE];
    int moment; /* below 0 for "before", above for "after" */
    bool is_given;
};

struct machine {
    uint32_t origin;    /* the file that names it */
    uint32_t addressed; /* its dump with the most addresses, or NONE */
    char hostname[NAME_SIZE];
};

struct roce_dumps {
    struct roce_array origins; /* one for each file */
    struct roce_array dumps;
    struct roce_array devices;
    struct roce_array readings;
    struct roce_array addresses;
    struct roce_array machines;
    struct roce_array nics;
    bool left_out; /* machines, or devices of one, beyond their caps */
    bool out_of_memory;
};

#define AT(type, array, index) ((struct type *)(array).items + (index))

/* NOLINTBEGIN(bugprone-macro-parentheses): `it` is declared here */
#define FOR_CHAIN(type, it, array, last)                                                           \
    for (struct type *it = (last) == NONE ? NULL : AT(type, array, last); it;                      \
         it = it->previous == NONE ? NULL : AT(type, array, it->previous))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void copy_name(char to[NAME_SIZE], const char *from)
{
    size_t length = strnlen(from, NAME_SIZE - 1);

    memmove(to, from, length);
    to[length] = '\0';
}

static inline bool is_same_counter(const struct counter *a, const struct counter *b)
{
    return a->name == b->name && a->priority == b->priority && a->qp_set == b->qp_set;
}

static inline bool book_add(struct roce_dumps *book, struct roce_array *array, const void *item,
                            size_t size)
{
    book->out_of_memory |= !roce_array_add(array, item, size);
    return !book->out_of_memory;
}

/* One file, while it is read. */
struct scribe {
    struct roce_dumps *book;
    struct roce_dump_file *file;
    uint32_t first_dump;
    uint32_t dump;
    uint32_t line;
    uint32_t last_damaged;
    uint32_t last_reading; /* on this line, or NONE */
    bool is_full;          /* there is no room for the dump that the lines are of */
};

static inline struct dump *dump_of(const struct scribe *scribe)
{
    return AT(dump, scribe->book->dumps, scribe->dump);
}

/* book.c. Any of these may begin another dump, and so move the one in hand. */
void note_host(struct scribe *scribe, const char *hostname);
void note_date(struct scribe *scribe, struct date date);
void note_address(struct scribe *scribe, const char *owner, const char *text);
void note_link(struct scribe *scribe, const char *name, const char *interface);
void note_speed(struct scribe *scribe, enum layer layer, const char *name, double speed);
void note_reading(struct scribe *scribe, enum form form, const char *device_name,
                  struct counter counter, uint64_t value);
void note_damage(struct scribe *scribe);

/* text.c */
void read_text(struct scribe *scribe, char *bytes, size_t size);
/* Cuts the next word off, and returns it; an empty one at the end. */
char *take_word(char **rest);
bool read_count(const char *text, uint64_t *count);

/* lines.c */
void read_counters(struct scribe *scribe, char *line);

/* surroundings.c: a prompt, a date or an address. False if it is none. */
bool read_surroundings(struct scribe *scribe, char *line);

/* dates.c */
bool read_date(const char *line, struct date *date);

/* json.c: returns the bytes that it took, or 0 if they are no JSON. */
size_t read_json(struct scribe *scribe, const char *text, size_t size);

/* paths.c. False if memory is short. */
bool describe_origin(struct origin *origin, const char *path, const char *point);

/* machines.c: gives each dump its machine, or NONE beyond the cap. */
void find_machines(struct roce_dumps *book);

/* differences.c: adds what one device counted to `nic`. The devices are its dumps, in any order. */
void add_differences(struct roce_dumps *book, struct device *const *devices, size_t count,
                     struct roce_nic *nic);

#endif
