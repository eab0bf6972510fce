// Package netlab gives tests network namespaces of their own, on Linux, in which to change a firewall.
package netlab
