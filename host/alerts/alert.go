// Package alerts reads the logs of intrusion detection systems into one Alert type. It reads those of
// Suricata, Snort, Falco and Wazuh, and tells them apart line by line.
package alerts

import (
	"net/netip"
	"slices"
	"time"
)

// Alert is one detection. A field that the log does not give is zero. Addresses are canonical: an IPv4
// address is never mapped into IPv6, and none has a zone.
type Alert struct {
	Time   time.Time `json:"time,omitzero"` // in UTC
	Format string    `json:"format"`
	// ID is the number of the rule that fired, and Signature its message.
	ID        int    `json:"id,omitzero"`
	Signature string `json:"signature,omitzero"`
	Category  string `json:"category,omitzero"`
	// Severity runs from 1, low, to 4, critical.
	Severity int        `json:"severity"`
	Proto    string     `json:"proto,omitzero"`
	SrcIP    netip.Addr `json:"src_ip,omitzero"`
	SrcPort  int        `json:"src_port,omitzero"`
	DestIP   netip.Addr `json:"dest_ip,omitzero"`
	DestPort int        `json:"dest_port,omitzero"`
	// Host is the machine that reported the alert.
	Host string `json:"host,omitzero"`
	// Attacker is the side that the alert names as such, else the one side outside the home networks,
	// else the client of the flow. Target is the other side. SrcIP is only the sender of one packet,
	// and is often the victim replying.
	Attacker netip.Addr `json:"attacker,omitzero"`
	Target   netip.Addr `json:"target,omitzero"`
	// Forgeable says that the attacker's address could be someone else's: it comes from a packet, and the log
	// does not show that a TCP handshake was completed.
	Forgeable bool `json:"forgeable,omitzero"`
}

// Texts points to the fields that hold free text, for whoever must bound them.
func (a *Alert) Texts() []*string {
	return []*string{&a.Format, &a.Signature, &a.Category, &a.Proto, &a.Host}
}

// Fields lists the names by which rules read an alert. They are its JSON names.
func Fields() []string {
	return []string{
		"time", "format", "id", "signature", "category", "severity", "proto",
		"src_ip", "src_port", "dest_ip", "dest_port", "host", "attacker", "target", "forgeable",
	}
}

// Field returns a field as rules see it: a bool, an int or a string, which is empty if unknown. It returns nil
// for a name that is not among Fields.
func (a *Alert) Field(name string) any {
	switch name {
	case "time":
		if a.Time.IsZero() {
			return ""
		}
		return a.Time.Format(time.RFC3339Nano)
	case "format":
		return a.Format
	case "id":
		return a.ID
	case "signature":
		return a.Signature
	case "category":
		return a.Category
	case "severity":
		return a.Severity
	case "proto":
		return a.Proto
	case "src_ip":
		return addressText(a.SrcIP)
	case "src_port":
		return a.SrcPort
	case "dest_ip":
		return addressText(a.DestIP)
	case "dest_port":
		return a.DestPort
	case "host":
		return a.Host
	case "attacker":
		return addressText(a.Attacker)
	case "target":
		return addressText(a.Target)
	case "forgeable":
		return a.Forgeable
	default:
		return nil
	}
}

func addressText(address netip.Addr) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
}

// Home is the networks that are being defended. Empty, it stands for the private, loopback and
// link-local ranges.
type Home []netip.Prefix

// Canonical returns an address as an [Alert] holds it.
func Canonical(address netip.Addr) netip.Addr { return address.Unmap().WithZone("") }

// Contains reports whether an address is at home.
func (h Home) Contains(address netip.Addr) bool {
	address = Canonical(address)
	if len(h) == 0 {
		return address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast()
	}
	return slices.ContainsFunc(h, func(network netip.Prefix) bool { return network.Contains(address) })
}

// assignSides fills in Attacker and Target, of which the format has set those that the alert names.
func (a *Alert) assignSides(home Home, client netip.Addr) {
	if a.Attacker.IsValid() || a.Target.IsValid() {
		if !a.Target.IsValid() {
			a.Target = a.otherSide(a.Attacker)
		} else if !a.Attacker.IsValid() {
			a.Attacker = a.otherSide(a.Target)
		}
		return
	}
	// A broadcast or multicast address is outside every home network, but sends nothing.
	outside := func(address netip.Addr) bool { return address.IsGlobalUnicast() && !home.Contains(address) }
	switch src, dest := outside(a.SrcIP), outside(a.DestIP); {
	case src && !dest:
		a.Attacker = a.SrcIP
	case dest && !src:
		a.Attacker = a.DestIP
	default:
		a.Attacker = client
	}
	a.Target = a.otherSide(a.Attacker)
}

func (a *Alert) otherSide(side netip.Addr) netip.Addr {
	switch {
	case side.IsValid() && side == a.SrcIP:
		return a.DestIP
	case side.IsValid() && side == a.DestIP:
		return a.SrcIP
	default:
		return netip.Addr{}
	}
}
