#include "monitor_outlets.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/directory.h"
#include "privileges.h"
#include "report/typed.h"
#include "values.h"

#define REPORT_MODE 0666

static bool parse_host(const char *host, uint16_t port, struct listen_address *address)
{
    *address = (struct listen_address){
        sizeof address->as.v4,
        .as.v4 = {AF_INET, htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    if (!*host || strcasecmp(host, "localhost") == 0 ||
        inet_pton(AF_INET, strcmp(host, "*") == 0 ? "0.0.0.0" : host, &address->as.v4.sin_addr) ==
            1)
        return true;

    char bare[INET6_ADDRSTRLEN];
    int length = 0;
    *address = (struct listen_address){sizeof address->as.v6,
                                       .as.v6 = {AF_INET6, .sin6_port = htons(port)}};
    return sscanf(host, "[%45[^]]]%n", bare, &length) == 1 && length > 0 && !host[length] &&
           inet_pton(AF_INET6, bare, &address->as.v6.sin6_addr) == 1;
}

bool parse_listen_address(const char *text, struct listen_address *address)
{
    /* The monitor announces its address as a URL. */
    struct roce_typed typed = roce_typed(text);
    text = typed.text;
    roce_skip_word(&text, "http://");
    char *path = strchr(text, '/');
    if (path && (strcmp(path, "/metrics") == 0 || strcmp(path, "/") == 0))
        *path = '\0';

    const char *colon = strrchr(text, ':');
    size_t length = colon ? (size_t)(colon - text) : 0;
    char host[INET6_ADDRSTRLEN + 2];
    uint64_t port;

    snprintf(host, sizeof host, "%.*s", (int)length, text);
    return length < sizeof host && parse_number(colon ? colon + 1 : text, 0, UINT16_MAX, &port) &&
           parse_host(host, (uint16_t)port, address);
}

struct roce_text listen_address_text(const struct listen_address *address)
{
    struct roce_text text;
    char host[INET6_ADDRSTRLEN];
    if (address->as.any.sa_family == AF_INET6)
        snprintf(text.text, sizeof text.text, "[%.39s]:%u",
                 inet_ntop(AF_INET6, &address->as.v6.sin6_addr, host, sizeof host),
                 ntohs(address->as.v6.sin6_port));
    else
        snprintf(text.text, sizeof text.text, "%.15s:%u",
                 inet_ntop(AF_INET, &address->as.v4.sin_addr, host, sizeof host),
                 ntohs(address->as.v4.sin_port));
    return text;
}

int open_listener(struct listen_address *address, int type)
{
    int is_stream = type == SOCK_STREAM; /* two collectors must not share a port */
    int fd = socket(address->as.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &is_stream, sizeof is_stream) == 0 &&
        bind(fd, &address->as.any, address->size) == 0 &&
        (!is_stream || listen(fd, SOMAXCONN) == 0) &&
        getsockname(fd, &address->as.any, &address->size) == 0)
        return fd;
    const char *cause = strerror(errno);
    fail("cannot listen on %s: %s", listen_address_text(address).text, cause);
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool find_final_account(const struct settings *settings, struct account *account)
{
    *account = (struct account){geteuid(), getegid()};
    return !session_drops_privileges(settings) || choose_account(settings->live.user, account);
}

int open_save_directory(const char *path, const struct settings *settings)
{
    struct account account;
    if (!find_final_account(settings, &account))
        return -1;

    int fd = roce_open_directory(path, account.uid, account.gid);
    if (fd < 0)
        fail("cannot save in %s: %s", path, strerror(errno));
    return fd;
}

bool check_save_directory(int fd, const char *path)
{
    if (faccessat(fd, ".", R_OK | W_OK | X_OK, AT_EACCESS) == 0)
        return true;
    fail("cannot save in %s as user %u: %s; give it to that user, or name its owner with --user",
         path, geteuid(), strerror(errno));
    return false;
}

/* What the file held stays there until the report is ready. */
static bool open_directly(struct report_file *file, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, REPORT_MODE);
    file->direct = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!file->direct) {
        fail("cannot write %s: %s", path, strerror(errno));
        if (fd >= 0)
            close(fd);
        return false;
    }
    roce_printer_to_file(&file->output.printer, file->direct);
    return true;
}

bool open_report_file(struct report_file *file, const char *path, const struct settings *settings)
{
    struct account account;
    if (!find_final_account(settings, &account))
        return false;

    struct settings as_output = *settings;
    as_output.paths = settings->live.paths;
    as_output.path_count = settings->live.session.path_count;
    as_output.output_path = strcmp(path, "-") == 0 ? NULL : path;
    /* This also refuses a capture. */
    if (!output_open(&file->output, &as_output))
        return false;
    if (as_output.output_path && account.uid != geteuid()) {
        output_abandon(&file->output);
        if (!open_directly(file, path))
            return false;
    }
    if (fnmatch("*.@(txt|csv|htm|html)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        warning("%s gets JSON, which is all that --report writes", path);
    file->path = path;
    return true;
}

void abandon_report_file(struct report_file *file)
{
    if (file->path && file->direct)
        fclose(file->direct);
    else if (file->path)
        output_abandon(&file->output);
    file->path = NULL;
}

static bool close_directly(struct report_file *file, const char *path)
{
    struct roce_printer *printer = &file->output.printer;
    int fd = fileno(file->direct);
    struct stat status;
    int cause = roce_printer_flush(printer) ? 0 : printer->error;

    if (!cause && (fflush(file->direct) != 0 || fstat(fd, &status) != 0 ||
                   (S_ISREG(status.st_mode) && ftruncate(fd, ftello(file->direct)) != 0)))
        cause = errno;
    if (fclose(file->direct) != 0 && !cause)
        cause = errno;
    if (cause)
        fail("cannot write %s: %s", path, strerror(cause));
    return !cause;
}

bool write_report_file(struct report_file *file, struct roce_session *session)
{
    static const struct roce_selection everything;
    struct roce_view *view = roce_session_view(session, ROCE_VIEW_CONNECTIONS);
    if (!view) {
        abandon_report_file(file);
        fail("out of memory");
        return false;
    }
    struct roce_report report = {roce_scope_of(view->fabric->snapshot, &everything),
                                 .fabric = view->fabric, .inputs = view->inputs};
    roce_report_json(&file->output.printer, &report);
    roce_view_free(view);

    const char *path = file->path;
    file->path = NULL;
    return file->direct ? close_directly(file, path) : output_close(&file->output);
}
