package alerts

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

const marker = "[**]"

// parseFast reads a line of the fast log of Suricata or Snort:
//
//	TIME [ACTION] [**] [GID:SID:REV] <INTERFACE> MESSAGE [**] [Classification: C] [Priority: P] {PROTO} SOURCE -> DESTINATION
//
// The message can hold anything, so all that follows it is found from the end.
func (p *Parser) parseFast(line string) (alert Alert, err error) {
	head, rest, _ := strings.Cut(line, marker)
	if raw := strings.LastIndex(rest, marker+" [Raw pkt:"); raw >= 0 && strings.Count(rest[raw:], marker) == 1 {
		rest = rest[:raw] // Suricata's dump of a packet without addresses
	}
	end := strings.LastIndex(rest, marker)
	if end < 0 {
		return alert, errors.New("not a JSON object, nor a line of a fast log")
	}
	stamp, _, _ := strings.Cut(head, " ")
	var known bool
	if alert.Time, known = p.localTime(stamp); !known {
		return alert, fmt.Errorf("%.40q is not a time like 05/30/2024-20:07:13.208777", stamp)
	}
	date, _, _ := strings.Cut(stamp, "-")
	suricata := len(date) == len("01/02/2006")
	if alert.Format = "snort-fast"; suricata {
		alert.Format = "suricata-fast"
	}
	if err := alert.readMessage(strings.TrimSpace(rest[:end]), suricata); err != nil {
		return alert, err
	}
	if err := alert.readTrailer(rest[end+len(marker):], suricata); err != nil {
		return alert, err
	}
	alert.Forgeable = alert.SrcIP.IsValid() // the line says nothing of the flow
	alert.assignSides(p.home, netip.Addr{})
	return alert, nil
}

func (a *Alert) readMessage(text string, suricata bool) error {
	rule, message, _ := strings.Cut(strings.TrimPrefix(text, "["), "]")
	parts := strings.Split(rule, ":")
	id, err := strconv.ParseUint(parts[min(1, len(parts)-1)], 10, 32)
	if len(parts) != 3 || err != nil {
		return fmt.Errorf("%.40q is not a rule like [1:2000001:3]", text)
	}
	if message = strings.TrimSpace(message); !suricata {
		if name, after, named := strings.Cut(message, "> "); named && strings.HasPrefix(name, "<") && !strings.Contains(name, " ") {
			message = strings.TrimSpace(after)
		}
		if len(message) > 1 && message[0] == '"' && message[len(message)-1] == '"' {
			message = message[1 : len(message)-1]
		}
	}
	a.ID, a.Signature = int(id), unlessNull(message)
	return nil
}

func unlessNull(text string) string {
	if text == "(null)" {
		return ""
	}
	return strings.Clone(text)
}

func between(text, opening, closing string) string {
	_, text, _ = strings.Cut(text, opening)
	text, _, _ = strings.Cut(text, closing)
	return text
}

func (a *Alert) readTrailer(text string, suricata bool) error {
	priority, _ := strconv.ParseInt(between(text, "[Priority: ", "]"), 10, 64)
	a.Category, a.Severity = unlessNull(between(text, "[Classification: ", "]")), severityOf(priority)
	opening := strings.LastIndexByte(text, '{')
	if opening < 0 {
		return nil
	}
	proto, ends, _ := strings.Cut(text[opening+1:], "}")
	source, destination, complete := strings.Cut(ends, "->")
	destination, _, _ = strings.Cut(strings.TrimSpace(destination), " ")
	// Suricata writes the type and the code of ICMP where the ports would be.
	ported := proto == "TCP" || proto == "UDP" || proto == "SCTP" && suricata
	var srcOK, destOK bool
	a.Proto = strings.Clone(proto)
	a.SrcIP, a.SrcPort, srcOK = endpoint(strings.TrimSpace(source), ported || suricata)
	a.DestIP, a.DestPort, destOK = endpoint(destination, ported || suricata)
	if !ported {
		a.SrcPort, a.DestPort = 0, 0
	}
	if !complete || !srcOK || !destOK || a.SrcIP.IsValid() != a.DestIP.IsValid() {
		return fmt.Errorf("%.100q is not a source and a destination", strings.TrimSpace(ends))
	}
	return nil
}

// endpoint reads an address, which is empty for ARP, and IPv6 has no brackets. A fragment has no port even
// where its protocol does.
func endpoint(text string, ported bool) (address netip.Addr, port int, ok bool) {
	if colon := strings.LastIndexByte(text, ':'); ported && colon >= 0 {
		number, err := strconv.ParseUint(text[colon+1:], 10, 16)
		if address, _, ok = endpoint(text[:colon], false); ok && err == nil {
			return address, int(number), true
		}
	}
	address, err := netip.ParseAddr(text)
	return Canonical(address), 0, err == nil || text == ""
}

// localTime reads a time without a zone, and perhaps without a year.
func (p *Parser) localTime(stamp string) (time.Time, bool) {
	const clock, skew, recent = "-15:04:05", 24 * time.Hour, 7 * 24 * time.Hour
	read := func(date, text string) (time.Time, bool) {
		t, err := time.ParseInLocation(date+clock, text, p.zone)
		return t.UTC(), err == nil && t.UTC().Year() >= 0 && t.UTC().Year() <= 9999
	}
	switch latest := p.now().Add(skew); strings.IndexByte(stamp, '-') {
	case len("01/02/2006"):
		return read("01/02/2006", stamp)
	case len("06/01/02"):
		// Snort 3 puts the year first, and Snort 2 last.
		first, firstOK := read("06/01/02", stamp)
		last, lastOK := read("01/02/06", stamp)
		if lastOK && (!firstOK || !last.After(latest) && (first.After(latest) || latest.Sub(last) < recent && latest.Sub(first) > recent)) {
			return last, true
		}
		return first, firstOK
	default:
		// The latest year in which it is not yet to come, and which has the day.
		for year := latest.Year() + 1; year > latest.Year()-9; year-- {
			if t, ok := read("2006/01/02", strconv.Itoa(year)+"/"+stamp); ok && !t.After(latest) {
				return t, true
			}
		}
		return time.Time{}, false
	}
}
