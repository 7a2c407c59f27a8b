"""Storage protocols."""
from scenarios.plan import Plan, scenario


NVME_TARGET = """\
modprobe brd rd_nr=1 rd_size=8192; modprobe nvmet-rdma; modprobe configfs
mount -t configfs none /sys/kernel/config; cd /sys/kernel/config/nvmet
mkdir subsystems/lab subsystems/lab/namespaces/1 ports/1
echo 1 >subsystems/lab/attr_allow_any_host
echo -n /dev/ram0 >subsystems/lab/namespaces/1/device_path
echo 1 >subsystems/lab/namespaces/1/enable
cd ports/1; echo rdma >addr_trtype; echo ipv4 >addr_adrfam
echo {server} >addr_traddr; echo 4420 >addr_trsvcid
ln -s /sys/kernel/config/nvmet/subsystems/lab subsystems/lab"""

NFS_SERVER = """\
modprobe nfsd; modprobe rpcrdma
mkdir -p /export /var/lib/nfs/v4recovery; touch /var/lib/nfs/etab /var/lib/nfs/rmtab /etc/exports
mount -t tmpfs none /export; mount -t nfsd none /proc/fs/nfsd
exportfs -o rw,fsid=0,insecure,no_root_squash,no_subtree_check 192.0.2.0/24:/export
rpc.mountd -N 2 -N 3 >/dev/null 2>&1
echo 10 >/proc/fs/nfsd/nfsv4gracetime
echo '-3 +4' >/proc/fs/nfsd/versions; echo rdma 20049 >/proc/fs/nfsd/portlist
echo 2 >/proc/fs/nfsd/threads"""


@scenario
def nvme_of(rng):
    count = rng.randint(4, 8)
    return Plan(
        "NVMe over Fabrics: connect, direct writes and reads, disconnect",
        "; ".join(
            [
                "set -e",
                (
                    "echo transport=rdma,traddr={server},trsvcid=4420,nqn=lab,queue_size=16"
                    " >/dev/nvme-fabrics"
                ),
                (
                    "for _ in $(seq 50); do [ -b /dev/nvme0n1 ] && break; sleep 0.2; done; [ -b"
                    " /dev/nvme0n1 ]"
                ),
                f"dd if=/usr/bin/rdma of=/dev/nvme0n1 bs=4096 count={count} oflag=direct",
                f"dd if=/bin/busybox of=/dev/nvme0n1 bs=32768 count={count} oflag=direct",
                f"dd if=/dev/nvme0n1 of=/dev/null bs=32768 count={count} iflag=direct",
                "echo 1 >/sys/class/nvme/nvme0/delete_controller",
            ]
        ),
        setup={"a": "modprobe nvme-rdma", "b": NVME_TARGET},
        reboot=True,
    )


@scenario
def nfs_rdma(rng):
    count = rng.randint(4, 8)
    return Plan(
        "NFSv4.1 over RPC-over-RDMA: mount, direct writes and reads, unmount",
        "; ".join(
            [
                "set -e",
                (
                    "mount -t nfs4 -o"
                    " vers=4.1,proto=rdma,port=20049,addr={server},clientaddr=192.0.2.1 {server}:/"
                    " /mnt"
                ),
                f"dd if=/bin/busybox of=/mnt/file bs=32768 count={count} oflag=direct",
                f"dd if=/mnt/file of=/dev/null bs=32768 count={count} iflag=direct",
                "ls /mnt",
                "umount /mnt",
            ]
        ),
        setup={"a": "modprobe nfsv4; modprobe rpcrdma", "b": NFS_SERVER},
        linger=1,
        reboot=True,
    )
