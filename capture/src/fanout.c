#include "fanout.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>

#include "base/macros.h"

#define GROUP_MASK      0xFFFF
#define FLAGS_SHIFT     16
#define ETH_P_ROCE      0x8915
#define GOLDEN_RATIO_32 0x9E3779B1U

#define LOAD_NETWORK(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_NET_OFF + (offset))
#define KEEP                 BPF_STMT(BPF_MISC | BPF_TAX, 0)

/*
 * The kernel's own hash takes in the UDP source port, which differs between the two directions of
 * a connection. This adds the last words of the two addresses instead, and the kernel takes the
 * result modulo the number of sockets. Tunnels go by their outer addresses. Frames that are not IP
 * or RoCEv1 after the outer VLAN tag, which the kernel has removed, go to the first socket.
 */
static const struct sock_filter by_host_pair[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_PROTOCOL),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ETH_P_IP, 3, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ETH_P_IPV6, 6, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ETH_P_ROCE, 5, 0),
    BPF_STMT(BPF_RET | BPF_K, 0),

    /* IPv4 */
    LOAD_NETWORK(12),
    KEEP,
    LOAD_NETWORK(16),
    BPF_STMT(BPF_JMP | BPF_JA, 3),

    /* IPv6, or a GRH, which has the same layout */
    LOAD_NETWORK(20),
    KEEP,
    LOAD_NETWORK(36),

    BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),
    BPF_STMT(BPF_ALU | BPF_MUL | BPF_K, GOLDEN_RATIO_32),
    BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 16),
    BPF_STMT(BPF_RET | BPF_A, 0),
};

bool roce_fanout_join(int fd, int *group)
{
    struct sock_fprog program = {ROCE_COUNT(by_host_pair), (struct sock_filter *)by_host_pair};
    uint32_t request = PACKET_FANOUT_CBPF << FLAGS_SHIFT;
    socklen_t size = sizeof request;

    request |= *group == ROCE_FANOUT_NEW ? PACKET_FANOUT_FLAG_UNIQUEID << FLAGS_SHIFT : *group;
    if (setsockopt(fd, SOL_PACKET, PACKET_FANOUT, &request, size) != 0 ||
        getsockopt(fd, SOL_PACKET, PACKET_FANOUT, &request, &size) != 0)
        return false;
    *group = (int)(request & GROUP_MASK);
    return setsockopt(fd, SOL_PACKET, PACKET_FANOUT_DATA, &program, sizeof program) == 0;
}
