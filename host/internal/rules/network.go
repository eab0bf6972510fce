package rules

import (
	"fmt"
	"net/netip"
)

// inNetwork reports whether an address lies in a CIDR network. An address that is not known lies in none.
func inNetwork(arguments ...any) (any, error) {
	network, err := netip.ParsePrefix(fmt.Sprint(arguments[1]))
	if err != nil {
		return nil, fmt.Errorf("inNetwork needs a network like 10.0.0.0/8, not %q", arguments[1])
	}
	address, _ := netip.ParseAddr(fmt.Sprint(arguments[0]))
	return network.Contains(address), nil
}
