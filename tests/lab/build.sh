#!/bin/bash
# Build the guest: WORK/vmlinuz and WORK/initramfs.cpio.
# Packages are downloaded and unpacked under WORK; nothing is installed.
set -euo pipefail

src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?usage: build.sh WORK}"
work=$(cd "$1" && pwd)
debs=$work/debs stage=$work/stage ksrc=$work/ksrc root=$work/root
lib=usr/lib/x86_64-linux-gnu

packages=(busybox-static iproute2 ibverbs-providers ibverbs-utils rdmacm-utils
          perftest libibverbs-dev nfs-kernel-server)
programs=(ip rdma rping ucmatose udaddy exportfs rpc.mountd rpc.nfsd
          ibv_devinfo ibv_rc_pingpong ibv_uc_pingpong ibv_ud_pingpong ibv_srq_pingpong
          ib_write_bw ib_read_bw ib_send_bw ib_atomic_bw
          ib_write_lat ib_read_lat ib_send_lat ib_atomic_lat)
modules=(virtio_pci virtio-rng virtio_net virtio_console 8021q crc32_generic crc32c_generic libcrc32c
         rdma_rxe rdma_ucm brd nvme-rdma nvmet-rdma rpcrdma nfsd nfsv4)

image=$(apt-cache depends linux-image-amd64 | awk '/Depends/ {print $2; exit}')
release=${image#linux-image-}
series=$(echo "$release" | cut -d. -f1,2)

unpack() {
    mkdir -p "$debs" "$stage"
    # An empty status file makes apt list the whole dependency closure.
    local closure deb
    mapfile -t closure < <(apt-get -s -o Dir::State::status=/dev/null --no-install-recommends \
        install "${packages[@]}" | awk '/^Inst/ && $2 !~ /python|perl/ {print $2}')
    (cd "$debs" && apt-get -qq download "${closure[@]}" "$image" "linux-source-$series" \
        "linux-kbuild-$series" "linux-headers-$release" "linux-headers-${release%-amd64}-common")
    for deb in "$debs"/*.deb; do
        [ -e "$deb.unpacked" ] && continue
        case ${deb##*/} in
        linux-source-*)
            mkdir -p "$ksrc"
            dpkg-deb --fsys-tarfile "$deb" | tar -xO --wildcards '*.tar.xz' --exclude '*/linux-config*' |
                tar -xJ -C "$ksrc" --strip-components=4 --wildcards '*/drivers/infiniband/sw/*' ;;
        *) dpkg-deb -x "$deb" "$stage" ;;
        esac
        touch "$deb.unpacked"
    done
}

kbuild() {
    make -s -j2 -C "$stage/usr/src/linux-headers-$release" \
        -f "$stage/usr/src/linux-headers-${release%-amd64}-common/Makefile" \
        CONFIG_DEBUG_INFO_BTF_MODULES= "$@"
}

# Debian does not ship siw, so it is built from Debian's kernel source: once as
# it is, and once with its compile-time switches for MPA CRC and large FPDUs on.
build_siw() {
    local dir=$work/$1
    [ -e "$dir/siw.ko" ] && return
    rm -rf "$dir" && cp -r "$ksrc/siw" "$dir"
    sed -i -E "$2" "$dir/siw_main.c"
    kbuild M="$dir" CONFIG_RDMA_SIW=m modules
    strip --strip-debug "$dir/siw.ko"
}

# Structure offsets for the kprobes that record QP state and completions.
build_offsets() {
    [ "$work/offsets.txt" -nt "$src/guest/offsets.kc" ] && return
    mkdir -p "$work/offsets"
    cp "$src/guest/offsets.kc" "$work/offsets/offsets.c"
    echo 'obj-m := offsets.o' >"$work/offsets/Makefile"
    kbuild M="$work/offsets" offsets.s
    awk '$1 == "#OFFSET" {print $2, $3}' "$work/offsets/offsets.s" >"$work/offsets.txt"
}

copy_libraries() {
    local name found
    for name in $(readelf -d "$1" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
        [ -e "$root/$lib/$name" ] && continue
        found=$(find "$stage/$lib" "$stage/${lib#usr/}" -maxdepth 1 -name "$name" -print -quit)
        cp -L "${found:?library $name not found}" "$root/$lib/$name"
        copy_libraries "$found"
    done
}

copy_module() {
    local found dep
    found=$(find "$stage/lib/modules/$release" -name "${1//[-_]/[-_]}.ko" -print -quit)
    [ -e "$root/lib/modules/$release/${found##*/}" ] && return
    cp "$found" "$root/lib/modules/$release/"
    for dep in $(readelf -p .modinfo "$found" | sed -n 's/.* depends=//p' | tr , ' '); do
        copy_module "$dep"
    done
}

assemble() {
    local name found
    rm -rf "$root"
    mkdir -p "$root"/{bin,dev,etc/libibverbs.d,lib64,mnt,opt,proc,run,sbin,sys,tmp,usr/bin} \
        "$root/$lib/libibverbs" "$root/lib/modules/$release"
    cp "$stage/bin/busybox" "$root/bin/"
    for name in $("$root/bin/busybox" --list | grep -vxE 'busybox|ip'); do
        ln -s busybox "$root/bin/$name"
    done
    ln -s ../bin/busybox "$root/sbin/modprobe"
    for name in "${programs[@]}"; do
        found=$(find "$stage"/{usr/,}{s,}bin -maxdepth 1 -type f -name "$name" -print -quit)
        cp "${found:?program $name not found}" "$root/usr/bin/"
        copy_libraries "$found"
    done
    cp -L "$stage/${lib#usr/}"/{ld-linux-x86-64.so.2,libgcc_s.so.1} "$root/$lib/"
    ln -s "/$lib/ld-linux-x86-64.so.2" "$root/lib64/"
    for name in rxe siw; do
        cp -L "$stage/$lib/libibverbs/lib$name"-rdmav*.so "$root/$lib/libibverbs/"
        cp "$stage/etc/libibverbs.d/$name.driver" "$root/etc/libibverbs.d/"
    done
    cp "$stage/etc/netconfig" "$root/etc/"
    for name in "${modules[@]}"; do copy_module "$name"; done
    "$root/bin/busybox" depmod -b "$root" "$release"
    for name in siw siw-crc-gso; do cp "$work/$name/siw.ko" "$root/opt/$name.ko"; done
    cc -O2 -Wall -Wextra -idirafter "$stage/usr/include" -o "$root/usr/bin/rcx" "$src/guest/rcx.c" \
        "$root/$lib/libibverbs.so.1" -Wl,--allow-shlib-undefined,-rpath-link,"$root/$lib"
    install -m 755 "$src/guest/init" "$root/init"
    (cd "$root" && find . | cpio -o -H newc -R 0:0 --quiet) >"$work/initramfs.cpio"
    cp "$stage/boot/vmlinuz-$release" "$work/vmlinuz"
    for name in "$image" libibverbs1 perftest; do
        dpkg-deb -W "$(printf '%s\n' "$debs/${name}"_*.deb | tail -1)"
    done >"$work/versions.txt"
}

unpack
build_offsets
build_siw siw ''
build_siw siw-crc-gso 's/^(const bool (mpa_crc_required|try_gso));/\1 = true;/'
assemble
echo "built $work/initramfs.cpio for $release"
