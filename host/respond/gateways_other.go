//go:build !linux

package respond

import "net"

func gateways() ([]net.IP, error) { return nil, nil }
