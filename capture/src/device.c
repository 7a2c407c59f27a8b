#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include "base/time.h"

#define BITS_PER_MEGABIT   1000000
#define CLOCK_TOLERANCE_NS 100000

/* How clock_gettime(2) names the clock behind a descriptor. */
#define CLOCK_OF_DESCRIPTOR(fd) ((clockid_t)(~(unsigned)(fd) << 3 | 3))

const char *roce_link_state_name(enum roce_link_state state)
{
    static const char *const names[] = {
        [ROCE_LINK_UP] = "up", [ROCE_LINK_DOWN] = "down", [ROCE_LINK_VANISHED] = "vanished"};
    return names[state];
}

/* Unlike /sys, a socket always answers for the caller's network namespace. */
static bool ask(const char *name, unsigned long question, struct ifreq *request)
{
    if (strlen(name) >= sizeof request->ifr_name)
        return false;
    memcpy(request->ifr_name, name, strlen(name) + 1);

    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool answered = ioctl(fd, question, request) == 0;
    close(fd);
    return answered;
}

static bool ask_driver(const char *name, void *command)
{
    return ask(name, SIOCETHTOOL, &(struct ifreq){.ifr_data = command});
}

static uint64_t speed_of(const char *name)
{
    struct ethtool_cmd settings = {.cmd = ETHTOOL_GSET};
    if (!ask_driver(name, &settings))
        return 0;
    uint32_t megabits = (uint32_t)settings.speed_hi << 16 | settings.speed;
    return megabits == (uint32_t)SPEED_UNKNOWN ? 0 : (uint64_t)megabits * BITS_PER_MEGABIT;
}

struct roce_device_facts roce_device_inspect(const char *name)
{
    struct ifreq index = {0};
    struct ifreq flags = {0};
    if (!ask(name, SIOCGIFINDEX, &index) || !ask(name, SIOCGIFFLAGS, &flags))
        return (struct roce_device_facts){.state = ROCE_LINK_VANISHED};
    return (struct roce_device_facts){
        .index = (unsigned)index.ifr_ifindex,
        .state = flags.ifr_flags & IFF_RUNNING ? ROCE_LINK_UP : ROCE_LINK_DOWN,
        .bits_per_second = speed_of(name),
    };
}

bool roce_device_clock_agrees(const char *name)
{
    struct ethtool_ts_info info = {.cmd = ETHTOOL_GET_TS_INFO};
    if (!ask_driver(name, &info) || info.phc_index < 0)
        return false;

    char path[32];
    snprintf(path, sizeof path, "/dev/ptp%d", info.phc_index);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    int64_t before = roce_wall_time();
    int64_t adapter = roce_time_on(CLOCK_OF_DESCRIPTOR(fd));
    int64_t after = roce_wall_time();
    close(fd);
    return adapter >= before - CLOCK_TOLERANCE_NS && adapter <= after + CLOCK_TOLERANCE_NS;
}

/* libpcap also offers buses and logs, which carry no RDMA. */
static bool is_network(const pcap_if_t *found)
{
    return if_nametoindex(found->name) || strcmp(found->name, "any") == 0 ||
           (found->description && strstr(found->description, "RDMA"));
}

static void describe(struct roce_device *device, const pcap_if_t *found)
{
    struct roce_device_facts facts = roce_device_inspect(found->name);
    snprintf(device->name, sizeof device->name, "%s", found->name);
    snprintf(device->description, sizeof device->description, "%s",
             found->description ? found->description : "");
    device->bits_per_second = facts.bits_per_second;
    device->state = facts.index ? facts.state : ROCE_LINK_UP;
}

struct roce_device *roce_list_devices(size_t *count, struct roce_capture_error *error)
{
    char reason[PCAP_ERRBUF_SIZE];
    pcap_if_t *all;
    if (pcap_findalldevs(&all, reason) != 0) {
        snprintf(error->message, sizeof error->message, "cannot list the interfaces: %s", reason);
        return NULL;
    }
    size_t room = 1;
    for (const pcap_if_t *found = all; found; found = found->next)
        room++;

    struct roce_device *devices = calloc(room, sizeof *devices);
    *count = 0;
    for (const pcap_if_t *found = all; found && devices; found = found->next)
        if (is_network(found))
            describe(&devices[(*count)++], found);
    pcap_freealldevs(all);
    if (!devices)
        snprintf(error->message, sizeof error->message, "%s", strerror(ENOMEM));
    return devices;
}
