package respond

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"strings"
)

// DiscoverProtected lists this machine's addresses, its resolvers and, on Linux, its gateways. It sends nothing.
func DiscoverProtected() ([]Protected, error) {
	own, err := net.InterfaceAddrs()
	if err != nil {
		return nil, err
	}
	found, err := discoverIn(os.DirFS("/"))
	for _, address := range own {
		if network, ok := address.(*net.IPNet); ok {
			ip, _ := netip.AddrFromSlice(network.IP)
			found = protect(found, ip, "this machine")
		}
	}
	return found, err
}

func discoverIn(root fs.FS) (found []Protected, err error) {
	for _, table := range []struct {
		path, why string
		read      func(fields []string) netip.Addr
	}{
		{"proc/net/route", "gateway", gateway4},
		{"proc/net/ipv6_route", "gateway", gateway6},
		{"etc/resolv.conf", "resolver", resolver},
		{"run/systemd/resolve/resolv.conf", "resolver", resolver}, // those behind the stub on loopback
	} {
		content, err := fs.ReadFile(root, table.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range strings.Lines(string(content)) {
			found = protect(found, table.read(strings.Fields(line)), table.why)
		}
	}
	return found, nil
}

func protect(found []Protected, address netip.Addr, why string) []Protected {
	if address = address.Unmap().WithZone(""); !address.IsValid() || address.IsUnspecified() {
		return found
	}
	return append(found, Protected{netip.PrefixFrom(address, address.BitLen()), why})
}

func hexField(fields []string, n int) []byte {
	if n >= len(fields) {
		return nil
	}
	decoded, _ := hex.DecodeString(fields[n])
	return decoded
}

// gateway4 reads a route, in which the kernel prints an address as a number in its own byte order.
func gateway4(fields []string) (address netip.Addr) {
	if printed := hexField(fields, 2); len(printed) == 4 {
		address, _ = netip.AddrFromSlice(binary.NativeEndian.AppendUint32(nil, binary.BigEndian.Uint32(printed)))
	}
	return address
}

func gateway6(fields []string) netip.Addr {
	address, _ := netip.AddrFromSlice(hexField(fields, 4))
	return address
}

func resolver(fields []string) (address netip.Addr) {
	if len(fields) > 1 && fields[0] == "nameserver" {
		address, _ = netip.ParseAddr(fields[1])
	}
	return address
}
