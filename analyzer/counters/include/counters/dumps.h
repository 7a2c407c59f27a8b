/*
 * Text from ethtool, rdma, sysfs or node_exporter goes in, and what each adapter counted between
 * its dumps comes out. It has no I/O. docs/counters.md describes the forms.
 */
#ifndef ROCE_COUNTERS_DUMPS_H
#define ROCE_COUNTERS_DUMPS_H

#include "fabric/nic.h"

#define ROCE_DUMP_FILE_BYTES (64 << 20)
/* So much of a file's start tells text from a capture. */
#define ROCE_DUMP_SNIFF_BYTES 512

struct roce_dump_file {
    bool is_dump; /* it has counters or addresses, whether or not any is of use */
    bool has_date;
    uint32_t counters;      /* readings of those that are known */
    uint32_t damaged_lines; /* which were left out */
    uint32_t first_damaged; /* the number of the first */
    bool is_over_cap;
};

/* The book of all that the files held. */
struct roce_dumps;

/* NULL if memory is short. */
struct roce_dumps *roce_dumps_new(void);
void roce_dumps_free(struct roce_dumps *book);

/* Whether a file that starts so is text. */
bool roce_may_be_dump(const char *bytes, size_t size);

/*
 * Reads one file's bytes, which it overwrites, as it does the byte after them. `point` is the name
 * that the user gave the file's host, or NULL. False if memory is short.
 */
bool roce_dumps_add(struct roce_dumps *book, const char *path, const char *point, char *bytes,
                    size_t size, struct roce_dump_file *file);

/* Call it once, after the last file. The adapters stay the book's. False if memory is short. */
bool roce_dumps_conclude(struct roce_dumps *book, const struct roce_nic **nics, size_t *count);
/* After that: whether there were more machines or devices than can be kept. */
bool roce_dumps_left_out(const struct roce_dumps *book);

#endif
