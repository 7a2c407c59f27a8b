/* Gives a file in memory a path, and reads paths to their end. */
#ifndef ROCE_TESTS_CAPTURE_READING_H
#define ROCE_TESTS_CAPTURE_READING_H

#include "base/macros.h"
#include "capture/reader.h"
#include "files.h"

#include <criterion/criterion.h>
#include <string.h>

#define KEPT_FRAMES     32
#define KEPT_INTERFACES 8

#define assert_contains(text, part) cr_assert(strstr(text, part), "no \"%s\" in \"%s\"", part, text)

struct stored {
    int fd;
    char path[32];
};

/* What reading gave. The frames' data pointers are stale. */
struct reading {
    bool opened;
    enum roce_source_state state;
    char message[sizeof(struct roce_capture_error)]; /* the refusal, or the first problem */
    size_t count;
    size_t intact; /* frames whose bytes are what put_payload() wrote */
    struct roce_frame frames[KEPT_FRAMES];
    struct roce_interface interfaces[KEPT_INTERFACES]; /* as the batches announced them */
    size_t interface_count;
    struct roce_source_info source; /* the first, without its name and problem */
    struct roce_progress progress;
};

struct stored name_descriptor(int fd);
/* A regular file with no name in any folder. Close `fd` to remove it. */
struct stored store(const uint8_t *data, size_t size);
void write_fully(int fd, const uint8_t *data, size_t size);

struct roce_reader *open_path(const char *path);
/* Reads what is left, and closes the reader. */
struct reading read_to_end(struct roce_reader *reader);
struct reading read_paths(const char *const *paths, size_t count, const char *filter);
struct reading read_bytes(const uint8_t *data, size_t size);
struct reading read_piped(const uint8_t *data, size_t size);

/* These two free the files. */
struct reading read_files(struct file *files, size_t count, const char *filter);
struct reading read_file(struct file *file);

void assert_complete(const struct reading *reading, size_t count);
void assert_damaged(const struct reading *reading, size_t count, const char *cause);
void assert_refused(const struct reading *reading, const char *cause);

#endif
