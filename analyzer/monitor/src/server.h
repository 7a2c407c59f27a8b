/* Serves /metrics from the caller's loop, and never waits for a client. */
#ifndef ROCE_MONITOR_SERVER_H
#define ROCE_MONITOR_SERVER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/*
 * Anything that visits every connection holds up the analysis. Doing it again only after this many
 * times as long as it took keeps the cost to a share, whatever their number.
 */
#define REST_FACTOR 20

#define MAX_CLIENTS 1024

struct client {
    struct MHD_Connection *connection;
    bool has_asked; /* its request is whole, and it is being answered */
};

struct server {
    bool (*write_page)(void *context, FILE *page);
    void *context;

    struct MHD_Daemon *daemon;
    struct MHD_Response *page; /* the last one; slow clients share it */
    int64_t page_due_ns;

    struct client clients[MAX_CLIENTS]; /* the oldest first */
    size_t client_count;
    size_t client_limit;
};

bool roce_server_start(struct server *server, int listen_fd);

/* The rest also take a server that was never started. */
void roce_server_stop(struct server *server);
int roce_server_descriptor(const struct server *server);
void roce_server_work(struct server *server);

/* The steady time by which to call roce_server_work(), even if the descriptor stays quiet. */
int64_t roce_server_due(const struct server *server);

#endif
