/*
 * Where the monitor's results go, beside standard output. All are opened before privileges are
 * dropped. Failures come with a message.
 */
#ifndef ROCE_CLI_MONITOR_OUTLETS_H
#define ROCE_CLI_MONITOR_OUTLETS_H

#include <netinet/in.h>

#include "output.h"

struct listen_address {
    socklen_t size; /* 0 for none */
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } as;
};

/* "ADDRESS:PORT", with an IPv6 address in square brackets. "PORT" and ":PORT" are on loopback. */
bool parse_listen_address(const char *text, struct listen_address *address);

struct roce_text listen_address_text(const struct listen_address *address);

/* Returns a SOCK_STREAM or SOCK_DGRAM socket, or -1, and stores the port that 0 became. */
int open_listener(struct listen_address *address, int type);

/* Returns a descriptor or -1. The directories that it makes go to the user who will write. */
int open_save_directory(const char *path, const struct settings *settings);

/* Once privileges are dropped. */
bool check_save_directory(int fd, const char *path);

/* All zeros is closed. */
struct report_file {
    const char *path;
    FILE *direct; /* if the user who finishes it might not be able to rename it into place */
    struct output output;
};

bool open_report_file(struct report_file *file, const char *path, const struct settings *settings);
bool write_report_file(struct report_file *file, struct roce_session *session); /* and closes */
void abandon_report_file(struct report_file *file);

#endif
