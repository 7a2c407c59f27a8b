/* Setting libpcap up, and saying why that failed. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/if_ether.h>
#include <linux/if_packet.h>

#include "base/macros.h"
#include "base/time.h"
#include "device.h"
#include "fanout.h"
#include "tap.h"

/* Four of libpcap's blocks. */
#define LEAST_BUFFER (1 << 20)

static ROCE_PRINTF(3, 4) bool refuse(const struct roce_tap *tap, struct roce_capture_error *error,
                                     const char *format, ...)
{
    int used =
        snprintf(error->message, sizeof error->message, "cannot capture on %.100s: ", tap->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - (size_t)used, format, arguments);
    va_end(arguments);
    return false;
}

static bool explain(const struct roce_tap *tap, int status, struct roce_capture_error *error)
{
    if (status == PCAP_ERROR_PERM_DENIED || status == PCAP_ERROR_PROMISC_PERM_DENIED) {
        char program[PATH_MAX] = "";
        bool found = readlink("/proc/self/exe", program, sizeof program - 1) > 0;
        return refuse(tap, error,
                      "permission denied; run as root, or allow it once with: "
                      "sudo setcap cap_net_raw,cap_net_admin=ep %s",
                      found ? program : "PROGRAM");
    }
    if (status == PCAP_ERROR_NO_SUCH_DEVICE)
        return refuse(tap, error, "no such interface; leave out -i for a list");
    if (status == PCAP_ERROR_IFACE_NOT_UP)
        return refuse(tap, error, "it is switched off; try: ip link set %s up", tap->name);
    const char *detail = pcap_geterr(tap->pcap);
    return refuse(tap, error, "%s", *detail ? detail : pcap_statustostr(status));
}

static bool ask_for_adapter_clock(pcap_t *pcap)
{
    int *types;
    int count = pcap_list_tstamp_types(pcap, &types);
    bool offered = false;
    for (int i = 0; i < count; i++)
        offered |= types[i] == PCAP_TSTAMP_ADAPTER_UNSYNCED;
    if (count >= 0)
        pcap_free_tstamp_types(types);
    return offered && pcap_set_tstamp_type(pcap, PCAP_TSTAMP_ADAPTER_UNSYNCED) == 0;
}

static void configure(struct roce_tap *tap)
{
    const struct roce_live_options *options = tap->options;
    size_t buffer = options->buffer_bytes ? options->buffer_bytes : ROCE_LIVE_DEFAULT_BUFFER;

    buffer = ROCE_MAX(buffer / tap->share_count, LEAST_BUFFER);
    pcap_set_buffer_size(tap->pcap, (int)ROCE_MIN(buffer, INT_MAX - LEAST_BUFFER));
    pcap_set_snaplen(tap->pcap,
                     options->snap_length ? (int)options->snap_length : ROCE_LIVE_MAX_SNAP);
    pcap_set_promisc(tap->pcap, !options->not_promiscuous);
    pcap_set_timeout(tap->pcap, ROCE_TAP_BLOCK_MS);
    pcap_set_tstamp_precision(tap->pcap, PCAP_TSTAMP_PRECISION_NANO);
    tap->status.adapter_clock = tap->wants_adapter_clock && ask_for_adapter_clock(tap->pcap);
}

static bool set_filter(struct roce_tap *tap, struct roce_capture_error *error)
{
    struct bpf_program code;
    if (pcap_compile(tap->pcap, &code, tap->filter, 1, PCAP_NETMASK_UNKNOWN) != 0)
        return refuse(tap, error, "invalid filter \"%.100s\": %s", tap->filter,
                      pcap_geterr(tap->pcap));
    int status = pcap_setfilter(tap->pcap, &code);
    pcap_freecode(&code);
    return status == 0 || explain(tap, status, error);
}

/* False for what is no packet socket, such as an RDMA device. */
static bool socket_address(const struct roce_tap *tap, struct sockaddr_ll *address)
{
    socklen_t size = sizeof *address;
    *address = (struct sockaddr_ll){0};
    return getsockname(pcap_fileno(tap->pcap), (struct sockaddr *)address, &size) == 0 &&
           address->sll_family == AF_PACKET;
}

static bool join_socket(struct roce_tap *tap, struct roce_capture_error *error)
{
    struct sockaddr_ll address;
    bool is_socket = socket_address(tap, &address);

    tap->status.interface.drops_known = is_socket;
    tap->device_index = is_socket ? (unsigned)address.sll_ifindex : 0;
    tap->hardware_type = address.sll_hatype;
    if (!is_socket)
        tap->share_count = 1;
    if (tap->share_count == 1)
        return true;
    if (!roce_fanout_join(pcap_fileno(tap->pcap), &tap->fanout_group))
        return refuse(tap, error, "cannot divide it among threads: %s", strerror(errno));
    tap->joined_ns = tap->runs_free ? 0 : roce_wall_time();
    return true;
}

/* On an RDMA device, libpcap applies the mode to another descriptor than the one that it reads. */
static bool never_block(pcap_t *pcap)
{
    char reason[PCAP_ERRBUF_SIZE];
    int fd = pcap_get_selectable_fd(pcap);
    return pcap_setnonblock(pcap, 1, reason) == 0 ||
           fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) == 0;
}

static bool start(struct roce_tap *tap, struct roce_capture_error *error)
{
    configure(tap);
    int status = pcap_activate(tap->pcap);
    if (status < 0)
        return explain(tap, status, error);
    if (status == PCAP_WARNING_TSTAMP_TYPE_NOTSUP)
        tap->status.adapter_clock = false;

    tap->runs_free = tap->options->time_source == ROCE_TIMES_ADAPTER;
    if (tap->runs_free && !tap->status.adapter_clock)
        return refuse(tap, error, "its adapter offers no timestamps");
    /* What this host sends has the host's time, which must not mix with another. */
    if (tap->runs_free)
        pcap_setdirection(tap->pcap, PCAP_D_IN);

    if (!never_block(tap->pcap))
        return refuse(tap, error, "it cannot be polled: %s", strerror(errno));
    /* The older cooked header does not say which interface a frame is from. */
    if (pcap_datalink(tap->pcap) == DLT_LINUX_SLL)
        pcap_set_datalink(tap->pcap, DLT_LINUX_SLL2);
    return (!tap->filter || set_filter(tap, error)) && join_socket(tap, error);
}

static bool try_to_activate(struct roce_tap *tap, struct roce_capture_error *error)
{
    char reason[PCAP_ERRBUF_SIZE];
    tap->pcap = pcap_create(tap->name, reason);
    if (!tap->pcap)
        return refuse(tap, error, "%s", reason);
    if (start(tap, error))
        return true;
    pcap_close(tap->pcap);
    tap->pcap = NULL;
    return false;
}

bool roce_tap_activate(struct roce_tap *tap, struct roce_capture_error *error)
{
    if (!try_to_activate(tap, error)) {
        /* Switching an adapter's clock on takes more privileges than capturing does. */
        if (!tap->wants_adapter_clock || tap->options->time_source == ROCE_TIMES_ADAPTER)
            return false;
        tap->wants_adapter_clock = false;
        if (!try_to_activate(tap, error))
            return false;
    }
    int link_type = pcap_datalink(tap->pcap);
    tap->status.interface.link_type = link_type == DLT_RAW ? ROCE_LINK_RAW_IP : (uint16_t)link_type;
    tap->status.interface.snap_length = (uint32_t)pcap_snapshot(tap->pcap);
    tap->ns_per_tick =
        pcap_get_tstamp_precision(tap->pcap) == PCAP_TSTAMP_PRECISION_NANO ? 1 : 1000;
    tap->counted = (struct pcap_stat){0};
    return true;
}

bool roce_tap_rebind(struct roce_tap *tap, unsigned device_index)
{
    int fd = pcap_fileno(tap->pcap);
    struct sockaddr_ll address = {.sll_family = AF_PACKET,
                                  .sll_protocol = htons(ETH_P_ALL),
                                  .sll_ifindex = (int)device_index};
    struct packet_mreq promiscuous = {.mr_ifindex = (int)device_index,
                                      .mr_type = PACKET_MR_PROMISC};

    if (bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        !socket_address(tap, &address) || address.sll_hatype != tap->hardware_type)
        return false;
    tap->device_index = device_index;
    return tap->options->not_promiscuous ||
           setsockopt(fd, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &promiscuous, sizeof promiscuous) == 0;
}

/* Frames from several interfaces are merged by time, so all use the same kind of clock. */
static bool wants_adapter_clock(const struct roce_live_options *options)
{
    if (options->time_source != ROCE_TIMES_AUTO)
        return options->time_source == ROCE_TIMES_ADAPTER;
    for (size_t i = 0; i < options->name_count; i++)
        if (!roce_device_clock_agrees(options->names[i]))
            return false;
    return true;
}

static struct roce_tap *open_share(const struct roce_tap *model, struct roce_capture_error *error)
{
    struct roce_tap *tap = malloc(sizeof *tap);
    if (!tap) {
        refuse(model, error, "%s", strerror(ENOMEM));
        return NULL;
    }
    *tap = *model;
    if (!roce_tap_activate(tap, error)) {
        free(tap);
        return NULL;
    }
    roce_tap_check(tap);
    return tap;
}

size_t roce_tap_open(struct roce_tap **taps, size_t count, const struct roce_live_options *options,
                     size_t index, const char *filter, struct roce_capture_error *error)
{
    struct roce_tap model = {
        .options = options,
        .name = options->names[index],
        .filter = filter,
        .share_count = count,
        .fanout_group = ROCE_FANOUT_NEW,
        .wants_adapter_clock = wants_adapter_clock(options),
        .status.interface = {.index = (uint16_t)index, .local_index = (uint16_t)index},
    };
    snprintf(model.status.interface.name, sizeof model.status.interface.name, "%s", model.name);

    for (; model.share < model.share_count; model.share++) {
        struct roce_tap *tap = open_share(&model, error);
        if (!tap) {
            while (model.share > 0)
                roce_tap_close(taps[--model.share]);
            return 0;
        }
        taps[model.share] = tap;
        model.share_count = tap->share_count;
        model.fanout_group = tap->fanout_group;
    }
    return model.share_count;
}

void roce_tap_close(struct roce_tap *tap)
{
    if (tap && tap->pcap)
        pcap_close(tap->pcap);
    free(tap);
}
