/* The benchmark's baseline: counts a capture's packets through libpcap, and does nothing else. */
#include <err.h>
#include <inttypes.h>
#include <pcap/pcap.h>

int main(int argc, char **argv)
{
    char error[PCAP_ERRBUF_SIZE];
    if (argc != 2)
        errx(2, "give one capture file");
    pcap_t *capture = pcap_open_offline(argv[1], error);
    if (!capture)
        errx(2, "%s", error);

    struct pcap_pkthdr *header;
    const u_char *data;
    uint64_t packets = 0;
    int status;
    while ((status = pcap_next_ex(capture, &header, &data)) == 1)
        packets++;
    if (status != PCAP_ERROR_BREAK)
        errx(2, "%s: %s", argv[1], pcap_geterr(capture));
    pcap_close(capture);
    printf("%" PRIu64 "\n", packets);
    return 0;
}
