#include "server.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/time.h"
#include "report/prometheus.h"

#define CLIENT_TIMEOUT_SECONDS 10
#define CLIENT_MEMORY          (16 << 10) /* for its request, and the answer's headers */
#define CLOSING_CLIENTS        32         /* dropped, but not yet closed by the daemon */

/* Returns server->client_count if it has been dropped. */
static size_t find_client(const struct server *server, const struct MHD_Connection *connection)
{
    size_t index = 0;
    while (index < server->client_count && server->clients[index].connection != connection)
        index++;
    return index;
}

static void forget_client(struct server *server, size_t index)
{
    if (index < server->client_count)
        memmove(&server->clients[index], &server->clients[index + 1],
                (--server->client_count - index) * sizeof *server->clients);
}

/*
 * Drops the oldest of those who do not ask, or of those who do not read, whichever are more. So
 * neither kind can crowd out a scraper, whatever its own stage.
 */
static void drop_a_client(struct server *server)
{
    size_t asked = 0;
    for (size_t i = 0; i < server->client_count; i++)
        asked += server->clients[i].has_asked;

    size_t index = 0;
    while (server->clients[index].has_asked != (2 * asked > server->client_count))
        index++;
    shutdown(MHD_get_connection_info(server->clients[index].connection,
                                     MHD_CONNECTION_INFO_CONNECTION_FD)
                 ->connect_fd,
             SHUT_RDWR);
    forget_client(server, index);
}

/* At its own limit the daemon would stop accepting, so room is made before that. */
static void follow_client(void *context, struct MHD_Connection *connection, void **own,
                          enum MHD_ConnectionNotificationCode change)
{
    struct server *server = context;
    (void)own;

    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
        forget_client(server, find_client(server, connection));
        return;
    }
    if (server->client_count == server->client_limit)
        drop_a_client(server);
    server->clients[server->client_count++] = (struct client){connection, false};
}

/* Clients get a quarter of the descriptors, so that the recorder can still open its files. */
static size_t choose_client_limit(void)
{
    struct rlimit files = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return ROCE_MAX(ROCE_MIN(files.rlim_cur / 4, MAX_CLIENTS), 1);
}

static struct MHD_Response *make_page(const struct server *server)
{
    char *text = NULL;
    size_t size = 0;
    FILE *page = open_memstream(&text, &size);
    if (!page)
        return NULL;

    bool written = server->write_page(server->context, page);
    struct MHD_Response *response = NULL;
    if (fclose(page) == 0 && written)
        response = MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE);
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                ROCE_PROMETHEUS_CONTENT_TYPE);
    else
        free(text);
    return response;
}

static void refresh_page(struct server *server)
{
    int64_t began_ns = roce_steady_time();
    if (server->page && began_ns < server->page_due_ns)
        return;
    if (server->page)
        MHD_destroy_response(server->page);
    server->page = make_page(server);
    server->page_due_ns = began_ns + (roce_steady_time() - began_ns) * REST_FACTOR;
}

static enum MHD_Result say(struct MHD_Connection *connection, unsigned status, const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (char *)text, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body,
                              size_t *body_size, void **request)
{
    struct server *server = context;
    (void)version, (void)body, (void)body_size, (void)request;

    size_t index = find_client(server, connection);
    if (index == server->client_count)
        return MHD_NO;
    server->clients[index].has_asked = true;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return say(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are served.\n");
    if (strcmp(path, "/metrics") != 0)
        return say(connection, strcmp(path, "/") == 0 ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
                   "rocescope's metrics are at /metrics.\n");
    refresh_page(server);
    return server->page ? MHD_queue_response(connection, MHD_HTTP_OK, server->page)
                        : say(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Out of memory.\n");
}

bool roce_server_start(struct server *server, int listen_fd)
{
    int own_fd = fcntl(listen_fd, F_DUPFD_CLOEXEC, 0); /* the daemon closes it */
    if (own_fd < 0)
        return false;
    server->client_limit = choose_client_limit();
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET, own_fd,
        MHD_OPTION_NOTIFY_CONNECTION, follow_client, server, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)server->client_limit + CLOSING_CLIENTS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CLIENT_MEMORY, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)CLIENT_TIMEOUT_SECONDS,
        MHD_OPTION_END);
    return server->daemon != NULL;
}

void roce_server_stop(struct server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    if (server->page)
        MHD_destroy_response(server->page);
}

int roce_server_descriptor(const struct server *server)
{
    if (!server->daemon)
        return -1;
    return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

void roce_server_work(struct server *server)
{
    if (server->daemon)
        MHD_run(server->daemon);
}

int64_t roce_server_due(const struct server *server)
{
    MHD_UNSIGNED_LONG_LONG ms;
    if (!server->daemon || MHD_get_timeout(server->daemon, &ms) != MHD_YES)
        return INT64_MAX;
    return roce_steady_time() + (int64_t)ms * ROCE_MILLISECOND;
}
