package respond

import (
	"encoding/binary"
	"fmt"
	"testing"
	"testing/fstest"
)

func TestGatewaysAndResolversAreDiscovered(t *testing.T) {
	const none = "00000000000000000000000000000000"
	found, err := discoverIn(fstest.MapFS{
		"proc/net/route": {Data: fmt.Appendf(nil, "Iface\tDestination\tGateway\neth0\t00000000\t%08X\t0003\neth0\t000200C0\t00000000\t0001\n",
			binary.NativeEndian.Uint32([]byte{192, 0, 2, 1}))},
		"proc/net/ipv6_route":             {Data: []byte(none + " 00 " + none + " 00 20010db8000000000000000000000001 00000400\n" + none + " 00 " + none + " 00 " + none + " 0\n")},
		"etc/resolv.conf":                 {Data: []byte("# nameserver 192.0.2.8\nnameserver fe80::53%eth0\nnameserver\nsearch example.org\n")},
		"run/systemd/resolve/resolv.conf": {Data: []byte("nameserver 192.0.2.53")},
	})
	const want = "[{192.0.2.1/32 gateway} {2001:db8::1/128 gateway} {fe80::53/128 resolver} {192.0.2.53/32 resolver}]"
	if got := fmt.Sprint(found); err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}
