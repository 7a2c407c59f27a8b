#include "capture/datagrams.h"

#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/time.h"
#include "storage.h"

#define DEFAULT_BUFFER (16 << 20)
#define LONGEST_DATA   (UINT16_MAX - sizeof(struct udphdr))

/* IPv6 has room for either kind of address. */
struct headers {
    struct ip6_hdr ip;
    struct udphdr udp;
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct roce_datagrams {
    int socket;
    int wake_fd;
    atomic_bool stopping;
    int64_t stop_ns; /* what arrives later is left, so that a flood cannot hold up the end */
    struct headers headers;
    struct roce_interface interface;
    bool is_announced;
    uint64_t frames;
    int64_t last_ns;
};

static struct in6_addr as_ipv6(const union address *address)
{
    struct in6_addr mapped = {.s6_addr = {[10] = 0xFF, 0xFF}};

    if (address->any.sa_family == AF_INET6)
        return address->v6.sin6_addr;
    memcpy(mapped.s6_addr + 12, &address->v4.sin_addr, sizeof address->v4.sin_addr);
    return mapped;
}

/* Beyond net.core.rmem_max, only a privileged user gets the buffer. Any size will do. */
static bool set_up(struct roce_datagrams *datagrams, uint16_t port, size_t buffer_bytes)
{
    int size = buffer_bytes ? (int)ROCE_MIN(buffer_bytes, INT32_MAX) : DEFAULT_BUFFER;
    union address own = {0};

    if (setsockopt(datagrams->socket, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof size) != 0)
        setsockopt(datagrams->socket, SOL_SOCKET, SO_RCVBUF, &size, sizeof size);
    if (getsockname(datagrams->socket, &own.any, &(socklen_t){sizeof own}) != 0)
        return false;
    datagrams->headers.ip.ip6_vfc = 6 << 4;
    datagrams->headers.ip.ip6_nxt = IPPROTO_UDP;
    datagrams->headers.ip.ip6_dst = as_ipv6(&own);
    datagrams->headers.udp.uh_dport = htons(port);
    datagrams->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return datagrams->wake_fd >= 0 &&
           setsockopt(datagrams->socket, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int)) == 0;
}

struct roce_datagrams *roce_datagrams_open(int socket, uint16_t port,
                                           const struct roce_live_options *options)
{
    struct roce_datagrams *datagrams = calloc(1, sizeof *datagrams);

    if (!datagrams) {
        close(socket);
        return NULL;
    }
    datagrams->socket = socket;
    datagrams->wake_fd = -1;
    datagrams->interface =
        (struct roce_interface){.link_type = ROCE_LINK_RAW_IP, .drops_known = true};
    snprintf(datagrams->interface.name, sizeof datagrams->interface.name, "%s", options->names[0]);
    if (set_up(datagrams, port, options->buffer_bytes))
        return datagrams;
    roce_datagrams_close(datagrams);
    return NULL;
}

void roce_datagrams_close(struct roce_datagrams *datagrams)
{
    if (!datagrams)
        return;
    close(datagrams->socket);
    if (datagrams->wake_fd >= 0)
        close(datagrams->wake_fd);
    free(datagrams);
}

static int64_t arrival_of(struct msghdr *message)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    struct timespec time;

    if (!control || control->cmsg_type != SCM_TIMESTAMPNS)
        return roce_wall_time();
    memcpy(&time, CMSG_DATA(control), sizeof time);
    return time.tv_sec * ROCE_SECOND + time.tv_nsec;
}

/* Puts the next datagram's frame at `place`. False if none is waiting. */
static bool receive(struct roce_datagrams *datagrams, uint8_t *place, struct roce_frame *frame)
{
    struct headers headers = datagrams->headers;
    union address sender = {0};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
    struct msghdr message = {.msg_name = &sender,
                             .msg_namelen = sizeof sender,
                             .msg_iov = &(struct iovec){place + sizeof headers, LONGEST_DATA},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(datagrams->socket, &message, 0);

    if (size < 0)
        return false;
    headers.ip.ip6_src = as_ipv6(&sender);
    headers.udp.uh_sport = sender.v4.sin_port; /* in the same place for both families */
    headers.ip.ip6_plen = headers.udp.uh_ulen = htons((uint16_t)(sizeof headers.udp + size));
    memcpy(place, &headers, sizeof headers);

    uint32_t length = (uint32_t)(sizeof headers + size);
    datagrams->last_ns = ROCE_MAX(datagrams->last_ns, arrival_of(&message));
    *frame = (struct roce_frame){
        place, datagrams->last_ns, ++datagrams->frames, length, length, ROCE_LINK_RAW_IP, 0};
    return true;
}

/* Returns whether the socket was left empty. */
static bool fill(struct roce_datagrams *datagrams, struct roce_batch *batch)
{
    struct roce_batch_storage *storage = roce_batch_storage(batch);
    struct roce_chunk *chunk =
        roce_chunk_allocate(ROCE_BATCH_BYTES + sizeof(struct headers) + LONGEST_DATA);
    bool is_empty = !chunk;

    for (size_t used = 0;
         !is_empty && used < ROCE_BATCH_BYTES && batch->count < ROCE_BATCH_FRAMES;) {
        is_empty = !receive(datagrams, chunk->data + used, &storage->frames[batch->count]);
        if (!is_empty)
            used += storage->frames[batch->count++].captured_length;
    }
    if (batch->count)
        roce_batch_hold(storage, chunk);
    roce_chunk_drop(chunk);
    return is_empty;
}

bool roce_datagrams_take(struct roce_datagrams *datagrams, struct roce_batch *batch,
                         int64_t until_ns)
{
    struct pollfd waits[] = {{datagrams->socket, POLLIN, 0}, {datagrams->wake_fd, POLLIN, 0}};

    roce_batch_release(batch);
    if (!datagrams->is_announced)
        roce_batch_storage(batch)->interfaces[batch->changed_interface_count++] =
            datagrams->interface;
    datagrams->is_announced = true;
    poll(waits, ROCE_COUNT(waits), roce_milliseconds_until(until_ns));

    int64_t now_ns = roce_wall_time();
    if (datagrams->stopping && !datagrams->stop_ns)
        datagrams->stop_ns = now_ns;
    if (datagrams->stop_ns && datagrams->last_ns >= datagrams->stop_ns)
        return false;
    if (fill(datagrams, batch))
        datagrams->last_ns = ROCE_MAX(datagrams->last_ns, now_ns);
    batch->settled_ns = datagrams->last_ns;
    return true;
}

void roce_datagrams_check(struct roce_datagrams *datagrams, struct roce_live_interface *interface)
{
    uint32_t memory[SK_MEMINFO_VARS] = {0};

    getsockopt(datagrams->socket, SOL_SOCKET, SO_MEMINFO, memory, &(socklen_t){sizeof memory});
    datagrams->interface.drops += (uint32_t)(memory[SK_MEMINFO_DROPS] - datagrams->interface.drops);
    *interface = (struct roce_live_interface){.interface = datagrams->interface,
                                              .kernel_drops = datagrams->interface.drops};
}

void roce_datagrams_stop(struct roce_datagrams *datagrams)
{
    datagrams->stopping = true;
    eventfd_write(datagrams->wake_fd, 1);
}
