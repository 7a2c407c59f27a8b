"""Two qemu guests whose only network is the relay."""
import socket
import subprocess
import time

from relay import Relay


class GuestError(Exception):
    pass


class Guest:
    def __init__(self, name, number, work, accel):
        self.name = name
        self.mac = f"02:00:00:00:00:{number:02x}"
        self.ipv4, self.ipv6 = f"192.0.2.{number}", f"2001:db8::{number}"
        self.wire, their_wire = socket.socketpair()
        self.control, their_control = socket.socketpair()
        self.pending = b""
        fds = their_wire.fileno(), their_control.fileno()
        self.process = subprocess.Popen(
            [
                "qemu-system-x86_64",
                "-accel",
                accel,
                "-m",
                "768",
                "-nodefaults",
                "-no-reboot",
                "-display",
                "none",
                "-serial",
                f"file:{work}/console-{name}.log",
                "-kernel",
                f"{work}/vmlinuz",
                "-initrd",
                f"{work}/initramfs.cpio",
                "-append",
                "console=ttyS0 loglevel=5 panic=-1 mitigations=off cryptomgr.notests",
                "-netdev",
                f"socket,id=wire,fd={fds[0]}",
                "-device",
                f"virtio-net-pci,netdev=wire,mac={self.mac},romfile=",
                "-chardev",
                f"socket,id=control,fd={fds[1]}",
                "-device",
                "virtio-serial-pci",
                "-device",
                "virtserialport,chardev=control",
                "-device",
                "virtio-rng-pci",
            ],
            pass_fds=fds,
            stdin=subprocess.DEVNULL,
        )
        their_wire.close()
        their_control.close()

    def read_until(self, marker, seconds):
        deadline = time.monotonic() + seconds
        while marker not in self.pending:
            self.control.settimeout(max(deadline - time.monotonic(), 0.01))
            try:
                data = self.control.recv(65536)
            except OSError as error:
                raise GuestError(f"guest {self.name}: {error}: {self.pending[-400:]}") from None
            if not data:
                raise GuestError(f"guest {self.name} stopped; see console-{self.name}.log")
            self.pending += data
        text, _, self.pending = self.pending.partition(marker)
        return text.decode(errors="replace")

    def call(self, script, seconds=90):
        """Run a shell script; return (exit status, output)."""
        self.control.sendall(f'{{ {script}\n}} </dev/null; echo "@@status $?"\n'.encode())
        output = self.read_until(b"@@status ", seconds)
        return int(self.read_until(b"\n", 5)), output

    def sh(self, script):
        status, output = self.call(script)
        if status:
            raise GuestError(f"guest {self.name}: `{script}` exited {status}: {output}")
        return output


class Pair:
    """Host a (client, requester) and host b (server, responder)."""

    def __init__(self, work, accel):
        self.a, self.b = self.guests = Guest("a", 1, work, accel), Guest("b", 2, work, accel)
        self.relay = Relay({guest.name: guest.wire for guest in self.guests})
        self.relay.start()

    def __enter__(self):
        try:
            for guest in self.guests:
                guest.read_until(b"ready\n", 180)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.relay.stopping = True
        for guest in self.guests:
            guest.process.kill()
            guest.process.wait()
        self.relay.join(2)
        for guest in self.guests:
            guest.wire.close()
            guest.control.close()
